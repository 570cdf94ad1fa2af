#include "algorithms/bandit/insight.h"

#include "algorithms/bandit/state.h"
#include "base/json.h"
#include "data/candidate.h"

enum { MOST_GROUPS_SHOWN = 512 };

/* Clear of the ids of the towers' features, and of each other. */
static const uint64_t FIRST_GROUP_ID = (uint64_t)1 << 48, FIRST_EXPERT_ID = (uint64_t)1 << 52;

static uint32_t units_of(const Bandit *bandit) {
    return bandit->has_towers ? bandit->towers.network.design.features : 0;
}

bool bandit_feature(void *state, uint32_t index, Feature *feature) {
    const Bandit *bandit = state;
    const Crosses *crosses = &bandit->crosses;
    if (index < units_of(bandit)) {
        tester_feature(&bandit->towers.tester, index, feature);
        feature->network = bandit->towers.tester.name;
        return true;
    }
    index -= units_of(bandit);
    if (index >= crosses->groups.keys.count || index >= MOST_GROUPS_SHOWN) {
        return false;
    }
    const Group *group = &crosses->groups.groups[index];
    *feature = (Feature){.id = FIRST_GROUP_ID + group->serial,
                         .network = "crosses",
                         .slot = index,
                         .utility = group_utility(group, crosses->steps),
                         .age = crosses->steps - group->born};
    return true;
}

void bandit_layers(void *state, Buffer *signs) {
    Bandit *bandit = state;
    if (bandit->has_towers) {
        towers_layers(&bandit->towers, signs);
    }
}

static Slice name_of(const Schema *schema, uint32_t input) {
    return input == INPUT_OF_ID     ? slice_of(CANDIDATE_ID)
           : input == INPUT_OF_SLOT ? slice_of("(slot)")
                                    : schema_input_name(schema, input);
}

static void put_source(const Schema *schema, Source source, Buffer *out) {
    if (source_input(source) != INPUT_OF_CONSTANT) {
        json_open(out, '{');
        json_put_string(out, "input", name_of(schema, source_input(source)));
        json_put_text(out, "as", source_part_name(source));
        json_close(out, '}');
    }
}

/* An input with several rows, such as a category, is shown by the largest of their weights. */
static void put_weights(Bandit *bandit, int side, uint32_t slot, Buffer *out) {
    const Roster *roster = &bandit->towers.rosters[side];
    float weights[CROSSES_PLACES];
    uint32_t inputs[CROSSES_PLACES], count = 0;
    for (uint32_t row = 1; row < roster->count; row++) {
        if (!roster->members[row].source) {
            continue;
        }
        uint32_t input = source_input(roster->members[row].source), at = 0;
        float weight = side == SIDE_CONTEXT ? network_row(&bandit->towers.network, row)[slot]
                                            : bandit->towers.tastes[row][slot];
        while (at < count && inputs[at] != input) {
            at++;
        }
        if (at == count || fabsf(weight) > fabsf(weights[at])) {
            weights[at] = weight;
            inputs[at] = input;
            count += at == count;
        }
    }
    json_put_open(out, side == SIDE_CONTEXT ? "inputs" : "outputs", '{');
    for (uint32_t i = 0; i < count; i++) {
        if (inputs[i] != INPUT_OF_CONSTANT) {
            json_key_slice(out, name_of(bandit->setup->schema, inputs[i]));
            json_number(out, weights[i]);
        }
    }
    json_close(out, '}');
}

void bandit_describe(void *state, uint32_t index, bool full, Buffer *out) {
    Bandit *bandit = state;
    if (index >= units_of(bandit)) {
        const Group *group = &bandit->crosses.groups.groups[index - units_of(bandit)];
        json_put_open(out, "reads", '[');
        put_source(bandit->setup->schema, group->first, out);
        put_source(bandit->setup->schema, group->second, out);
        json_close(out, ']');
        json_put_number(out, "prior_variance", number_shorten(group->variance.value));
        json_put_number(out, "drift", number_shorten(group->drift.value));
    } else if (full) {
        Network *network = &bandit->towers.network;
        json_put_number(out, "bias", network->columns ? network_row(network, 0)[index] : 0);
        put_weights(bandit, SIDE_CONTEXT, index, out);
        put_weights(bandit, SIDE_CANDIDATE, index, out);
    }
}

bool bandit_expert(void *state, uint32_t index, ExpertShare *share) {
    const Bandit *bandit = state;
    double weight = index ? bandit->share : 1 - bandit->share;
    *share = (ExpertShare){index ? "network" : "crosses", !index || bandit->has_towers, weight,
                           weight, FIRST_EXPERT_ID + index};
    return index < 2;
}

/* What the context does alone moves all candidates alike, so it has no part in a choice. */
void bandit_utilities(void *state, const Credit *credit) {
    Bandit *bandit = state;
    const Crosses *crosses = &bandit->crosses;
    for (uint32_t i = 0; i < crosses->groups.keys.count; i++) {
        const Group *group = &crosses->groups.groups[i];
        uint32_t own = facets_credited(crosses->schema, group->second);
        if (own != NONE) {
            credit->add(credit->to, facets_credited(crosses->schema, group->first), own,
                        (1 - bandit->share) * group_utility(group, crosses->steps));
        }
    }
    if (bandit->has_towers) {
        towers_utilities(&bandit->towers, bandit->share, credit);
    }
}

static void halve_between(void *to, uint32_t context_input, uint32_t candidate_input,
                          double amount) {
    double *by_input = to;
    if (candidate_input != NONE) {
        by_input[candidate_input] += amount / 2;
        by_input[context_input == NONE ? candidate_input : context_input] += amount / 2;
    }
}

void bandit_importance(void *state, double *by_input) {
    bandit_utilities(state, &(Credit){halve_between, by_input});
}

/* The effect is that on the reward of an average choice, whatever the other side holds. */
void bandit_strongest(void *state, uint32_t input, uint32_t output, Ranking *ranking) {
    (void)output;
    const Bandit *bandit = state;
    const Crosses *crosses = &bandit->crosses;
    double slope = link_slope(&bandit->link);
    for (uint32_t place = 0; place < crosses->table.count; place++) {
        const Entry *entry = &crosses->table.entries[place];
        const Group *group = &crosses->groups.groups[entry->group];
        Source source = source_input(group->first) == input ? group->first : group->second;
        if (entry->name && source_input(source) == input && source_part(source) < TERM_KIND_COUNT) {
            ranking_offer(ranking, (TermEffect){entry_name(entry), source_part(source), input, 0,
                                                slope * crosses_mean(crosses, entry), entry->rows});
        }
    }
}
