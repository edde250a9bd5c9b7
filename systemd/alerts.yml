# Example alert rules for Prometheus, for a scrape job named qwarden.
groups:
  - name: qwarden
    rules:
      - alert: QwardenDown
        expr: up{job="qwarden"} == 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: qwardend on {{ $labels.instance }} does not answer.
      - alert: QwardenClusterStale
        expr: qwarden_cluster_stale == 1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: The scheduler of {{ $labels.cluster }} cannot be polled; run qwarden doctor.
      - alert: QwardenDatabaseFailing
        expr: qwarden_database_failing == 1
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: qwardend cannot write its database, so it polls nothing and sends no notice.
      - alert: QwardenBreakerTripped
        expr: qwarden_breaker_tripped == 1
        labels: {severity: warning}
        annotations:
          summary: >-
            Too many jobs on {{ $labels.cluster }} are due under policy {{ $labels.policy }};
            qwarden resume shows them.
      - alert: QwardenActionsFailing
        expr: increase(qwarden_actions_total{outcome="failed"}[1h]) > 0
        labels: {severity: warning}
        annotations:
          summary: An action on {{ $labels.cluster }} has failed; see qwarden history.
      - alert: QwardenJobsBlocked
        expr: qwarden_pending_jobs{verdict="blocked"} > 20
        for: 30m
        labels: {severity: info}
        annotations:
          summary: "{{ $value }} jobs on {{ $labels.cluster }} cannot start until someone steps in."
      - alert: QwardenNoticesStuck
        expr: qwarden_notice_readers_failing > 0
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: Notices through {{ $labels.channel }} are not delivered; run qwarden doctor.
      - alert: QwardenReloadRefused
        expr: qwarden_reload_refused == 1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: The configuration file is bad, and qwardend would not start with it.
      - alert: QwardenLeftPaused
        expr: qwarden_cluster_paused == 1
        for: 1d
        labels: {severity: info}
        annotations:
          summary: Actions on {{ $labels.cluster }} have been paused for a day.
