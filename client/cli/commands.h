/* The subcommands, by the file that holds them. */
#ifndef COPPICE_CLI_COMMANDS_H
#define COPPICE_CLI_COMMANDS_H

#include "cli/feed.h"

/* manage.c */
Exit command_create(Session *session);
Exit command_set(Session *session);
Exit command_freeze(Session *session);
Exit command_thaw(Session *session);
Exit command_close_classes(Session *session);
Exit command_open_classes(Session *session);
Exit command_delete(Session *session);
Exit command_checkpoint(Session *session);
Exit command_restore(Session *session);
Exit command_drop_checkpoint(Session *session);
Exit command_drop_pending(Session *session);
Exit command_backup(Session *session);
Exit command_export(Session *session);
Exit command_import(Session *session);

/* Writes the definition that the options ask for. `task` (or NULL) stands in for --task, and
 * `categories` (or NULL) names inputs to declare as such unless --type speaks of them. */
void manage_definition(const Session *session, const char *task, const Record *categories,
                       Text *json);

/* Whether the options say anything of a definition, beyond its task. */
bool manage_is_asked(const Session *session);

/* One line on a learner, from its description. */
void manage_summary(cJSON *learner);

/* challengers.c */
Exit command_challenge(Session *session);
Exit command_challengers(Session *session);
Exit command_promote(Session *session);
Exit command_drop_challenger(Session *session);
Exit command_upgrade(Session *session);

/* forget.c */
Exit command_forget(Session *session);

/* inspect.c */
Exit command_list(Session *session);
Exit command_show(Session *session);
Exit command_algorithms(Session *session);
Exit command_metrics(Session *session);
Exit command_history(Session *session);
Exit command_events(Session *session);
Exit command_replacements(Session *session);
Exit command_features(Session *session);
Exit command_traces(Session *session);
Exit command_inputs(Session *session);
Exit command_layers(Session *session);
Exit command_experts(Session *session);
Exit command_checkpoints(Session *session);
Exit command_pending(Session *session);
Exit command_health(Session *session);
Exit command_cluster(Session *session);
Exit command_prometheus(Session *session);
Exit command_openapi(Session *session);

/* The learner's scores beside its baselines'. */
void inspect_scores(const cJSON *metrics);
void inspect_classes(const cJSON *metrics);

/* scores.c */
Exit command_calibration(Session *session);
Exit command_thresholds(Session *session);

/* single.c */
Exit command_update(Session *session);
Exit command_act(Session *session);

/* Sends the one example that the options give, and shows the reply. */
typedef coppice_status ExampleCall(coppice_client *, const char *, const coppice_example *,
                                   coppice_reply *);
Exit single_send(Session *session, ExampleCall *call);

/* choose.c */
Exit command_choose(Session *session);
Exit command_reward(Session *session);
Exit command_decisions(Session *session);

/* The rest of predict, once its intake has opened a choice learner's offers. */
Exit choose_rank_file(Feed *feed);

/* learn.c */
Exit command_learn(Session *session);
Exit command_replay(Session *session);

/* One file each. */
Exit command_predict(Session *session);
Exit command_evaluate(Session *session);
Exit command_demo(Session *session);
Exit command_move(Session *session);

#endif
