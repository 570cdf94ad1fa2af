# Example alert rules. List this file under rule_files in prometheus.yml.
groups:
  - name: coppice-quality
    rules:
      - alert: CoppiceInputDrift
        expr: increase(coppice_learner_alarms_total{kind="input_drift"}[1h]) > 0
        labels: {severity: warning}
        annotations:
          summary: An input of {{ $labels.learner }} has moved or gone missing
          description: "See which with: coppice events {{ $labels.learner }}"
      - alert: CoppiceLossRose
        expr: increase(coppice_learner_alarms_total{kind="drift"}[1h]) > 0
        labels: {severity: warning}
        annotations:
          summary: The loss of {{ $labels.learner }} has risen
      - alert: CoppiceBelowBaseline
        expr: coppice_learner_below_baseline == 1
        for: 15m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.learner }} does worse than a guess that ignores the inputs"
      # Only the first 100 learners have series of their own.
      - alert: CoppiceAlarmElsewhere
        expr: >
          sum without (kind) (increase(coppice_events_total{kind=~"drift|input_drift|below_baseline"}[1h])) > 0
          and coppice_learners > 100
        labels: {severity: warning}
        annotations:
          summary: Some learner has raised an alarm
          description: "See which with: coppice events"
  - name: coppice-storage
    rules:
      - alert: CoppiceStorageFailing
        expr: coppice_storage_failing == 1
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: The database refuses writes, so nothing is being learned
      - alert: CoppiceDamage
        expr: >
          increase(coppice_damaged_checkpoints_total[1h]) > 0
          or increase(coppice_damaged_learners_total[1h]) > 0
        labels: {severity: critical}
        annotations:
          summary: Stored state is damaged; the daemon's log names the learner
  - name: coppice-cluster
    rules:
      - alert: CoppiceLeaseLost
        expr: coppice_lease_held == 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} has no lease, and answers for no learner"
          description: It cannot commit to PostgreSQL. If no node can, check the primary and its synchronous standby
