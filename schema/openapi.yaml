openapi: 3.1.0
info:
  title: qwarden
  version: "1"
  license: {name: GPL-2.0-or-later, identifier: GPL-2.0-or-later}
  description: |
    HTTP/1.1 and JSON on the daemon's Unix socket. The kernel names the caller, and to one who is
    neither admin nor reader, another user's job is a missing job. No query causes a scheduler call.

    Times are UTC epoch seconds, and lengths of time in replies are seconds. A list parameter is
    joined by commas or repeated. An unknown parameter or key is a fault.

    The replies are listed in full, but later releases may add members: ignore those you do not know.
servers:
  - url: http://localhost

paths:
  /v1/jobs:
    get:
      operationId: listJobs
      summary: List jobs
      description: >
        With no `id`, the jobs that are in the queue or have just left it. `name`, `workdir`,
        `label`, `since` or a final `state` searches the stored jobs too.
      parameters:
        - $ref: "#/components/parameters/ids"
        - $ref: "#/components/parameters/clusters"
        - $ref: "#/components/parameters/users"
        - {name: state, in: query, schema: {type: array, items: {$ref: "#/components/schemas/State"}}}
        - {name: verdict, in: query, schema: {type: array, items: {$ref: "#/components/schemas/Verdict"}}}
        - {name: name, in: query, description: A glob, schema: {type: string}}
        - {name: workdir, in: query, description: A glob; a folder includes what is below it, schema: {type: string}}
        - {name: label, in: query, description: KEY=VALUE or KEY; repeat it to ask for several, schema: {type: array, items: {type: string}}}
        - $ref: "#/components/parameters/since"
        - $ref: "#/components/parameters/limit"
        - {name: fields, in: query, description: Only these members of each job, schema: {type: array, items: {type: string}}}
      responses:
        "200":
          description: The jobs, in the order of `id`
          content:
            application/json:
              schema:
                type: object
                required: [jobs, missing, more]
                properties:
                  jobs: {type: array, items: {$ref: "#/components/schemas/Job"}}
                  missing: {type: array, items: {type: string}, description: The ids that name no job}
                  more: {$ref: "#/components/schemas/More"}
        default: {$ref: "#/components/responses/Fault"}

  /v1/jobs/{cluster}/{id}:
    get:
      operationId: explainJob
      summary: One job, with its history, actions, clocks and rules
      parameters:
        - {name: cluster, in: path, required: true, description: "`-` for any", schema: {type: string}}
        - {name: id, in: path, required: true, schema: {type: string}}
      responses:
        "200":
          description: The job; for an id with several parts, the part that matters most
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Explained"}
        default: {$ref: "#/components/responses/Fault"}

  /v1/actions:
    get:
      operationId: listActions
      summary: What qwarden did, or would have done
      parameters:
        - $ref: "#/components/parameters/ids"
        - $ref: "#/components/parameters/clusters"
        - $ref: "#/components/parameters/users"
        - $ref: "#/components/parameters/policies"
        - {name: outcome, in: query, schema: {type: array, items: {$ref: "#/components/schemas/Outcome"}}}
        - $ref: "#/components/parameters/since"
        - $ref: "#/components/parameters/limit"
      responses:
        "200":
          description: The actions, newest first
          content:
            application/json:
              schema:
                type: object
                required: [actions, more]
                properties:
                  actions: {type: array, items: {$ref: "#/components/schemas/Action"}}
                  more: {$ref: "#/components/schemas/More"}
        default: {$ref: "#/components/responses/Fault"}

  /v1/watches:
    get:
      operationId: listWatches
      summary: The caller's watches on unfinished jobs
      responses:
        "200":
          description: The watches
          content:
            application/json:
              schema:
                type: object
                required: [watches]
                properties:
                  watches:
                    type: array
                    items:
                      allOf: [{$ref: "#/components/schemas/Watch"}]
                      required: [settings, labels]
                      properties:
                        settings: {$ref: "#/components/schemas/Keys"}
                        labels: {$ref: "#/components/schemas/Labels"}
        default: {$ref: "#/components/responses/Fault"}
    post:
      operationId: watch
      summary: Place rules and labels on the caller's own jobs
      description: >
        A watch binds once, to a job of the caller, and expires if it never does. A second watch
        merges into the first, key by key.
      requestBody:
        required: true
        content:
          application/json:
            schema:
              allOf: [{$ref: "#/components/schemas/Keys"}]
              required: [id]
              properties:
                id: {$ref: "#/components/schemas/Ids"}
                cluster: {type: string}
                labels:
                  type: object
                  additionalProperties: {type: [string, "null"], description: null removes the label}
      responses:
        "200":
          description: The watches are on disk
          content:
            application/json:
              schema:
                type: object
                required: [watches, since]
                properties:
                  watches:
                    type: array
                    items:
                      allOf: [{$ref: "#/components/schemas/Watch"}]
                      required: [note]
                      properties:
                        note: {$ref: "#/components/schemas/Text", description: Why its rules cannot act}
                  since: {$ref: "#/components/schemas/Since"}
        default: {$ref: "#/components/responses/Fault"}
    delete:
      operationId: unwatch
      summary: Remove the caller's rules, and keep the labels
      parameters:
        - $ref: "#/components/parameters/requiredIds"
        - $ref: "#/components/parameters/cluster"
      responses:
        "200": {$ref: "#/components/responses/Removed"}
        default: {$ref: "#/components/responses/Fault"}

  /v1/wait:
    get:
      operationId: wait
      summary: Wait until all the jobs have ended
      parameters:
        - $ref: "#/components/parameters/requiredIds"
        - $ref: "#/components/parameters/cluster"
        - {name: timeout, in: query, description: Answer after this long at the latest, schema: {$ref: "#/components/schemas/Duration"}}
        - name: seen
          in: query
          description: Also answer as soon as the jobs differ from this `version`; 0 answers at once
          schema: {type: string}
        - name: since
          in: query
          description: As an earlier reply gave it; one for all the ids, or one for each
          schema: {type: array, items: {$ref: "#/components/schemas/Since"}}
      responses:
        "200":
          description: Where the jobs stand
          content:
            application/json:
              schema:
                type: object
                required: [done, exit, since, version, jobs, results]
                properties:
                  done: {type: boolean}
                  exit: {$ref: "#/components/schemas/Exit"}
                  since: {$ref: "#/components/schemas/Since"}
                  version: {type: string}
                  jobs: {type: array, items: {$ref: "#/components/schemas/Job"}}
                  results:
                    type: array
                    description: One for each id, in order
                    items:
                      allOf: [{$ref: "#/components/schemas/Ending"}]
                      required: [id, parts]
                      properties:
                        id: {type: string}
                        parts: {type: integer, description: How many consecutive entries of `jobs` are this id's}
        default: {$ref: "#/components/responses/Fault"}

  /v1/events:
    get:
      operationId: events
      summary: A stream of changes that resumes without loss
      parameters:
        - {name: after, in: query, description: The last `seq` seen; without it the stream starts from now, schema: {type: integer}}
        - {name: follow, in: query, description: 0 ends the stream when it has caught up, schema: {enum: [0, 1]}}
      responses:
        "200":
          description: One line for each change, once it is on disk
          headers:
            Qwarden-After: {description: The number after which the stream starts, schema: {type: integer}}
          content:
            application/x-ndjson:
              schema: {$ref: "#/components/schemas/Event"}
        default: {$ref: "#/components/responses/Fault"}

  /v1/health:
    get:
      operationId: health
      summary: The clusters, pauses and breakers
      responses:
        "200":
          description: The daemon's health
          content:
            application/json:
              schema:
                type: object
                required: [ok, version, database_error, config_error, clusters, pauses, breakers]
                properties:
                  ok: {type: boolean}
                  version: {type: string}
                  database_error: {$ref: "#/components/schemas/Text"}
                  config_error: {$ref: "#/components/schemas/Text", description: Why the last reload was refused}
                  clusters: {type: array, items: {$ref: "#/components/schemas/Cluster"}}
                  pauses: {type: array, items: {$ref: "#/components/schemas/Pause"}}
                  breakers: {type: array, items: {$ref: "#/components/schemas/Breaker"}}
        default: {$ref: "#/components/responses/Fault"}

  /v1/upcoming:
    get:
      operationId: upcoming
      summary: The rules whose clocks are running
      parameters:
        - $ref: "#/components/parameters/clusters"
        - $ref: "#/components/parameters/users"
        - $ref: "#/components/parameters/policies"
        - $ref: "#/components/parameters/limit"
      responses:
        "200":
          description: Soonest first
          content:
            application/json:
              schema:
                type: object
                required: [upcoming, more]
                properties:
                  upcoming: {type: array, items: {$ref: "#/components/schemas/Upcoming"}}
                  more: {$ref: "#/components/schemas/More"}
        default: {$ref: "#/components/responses/Fault"}

  /v1/doctor:
    post:
      operationId: doctor
      summary: Check the set-up, asking each scheduler afresh; for admins
      requestBody:
        content:
          application/json:
            schema:
              type: object
              properties:
                cluster: {type: string}
                notify: {type: boolean, description: Send a test message through each channel}
      responses:
        "200":
          description: The checks, those of each cluster and then the daemon's own
          content:
            application/json:
              schema:
                type: object
                required: [ok, checks]
                properties:
                  ok: {type: boolean}
                  checks:
                    type: array
                    items:
                      type: object
                      required: [cluster, name, ok, text, remedy]
                      properties:
                        cluster: {type: [string, "null"]}
                        name: {type: string}
                        ok: {type: boolean}
                        text: {type: string}
                        remedy: {type: [string, "null"]}
        default: {$ref: "#/components/responses/Fault"}

  /metrics:
    get:
      operationId: metrics
      summary: Figures for Prometheus; for admins and readers
      responses:
        "200":
          description: Prometheus's text format
          content:
            text/plain:
              schema: {type: string}
        default: {$ref: "#/components/responses/Fault"}

  /v1/pause:
    post:
      operationId: pause
      summary: Withhold every action; for admins and readers
      requestBody:
        content:
          application/json:
            schema:
              type: object
              properties:
                cluster: {type: string}
                for: {$ref: "#/components/schemas/Duration"}
                note: {type: string}
      responses:
        "200":
          description: The pauses now in force
          content:
            application/json:
              schema:
                type: object
                required: [pauses]
                properties:
                  pauses: {type: array, items: {$ref: "#/components/schemas/Pause"}}
        default: {$ref: "#/components/responses/Fault"}

  /v1/resume:
    post:
      operationId: resume
      summary: Lift pauses, and show or approve a breaker's backlog; for admins
      requestBody:
        content:
          application/json:
            schema:
              type: object
              properties:
                cluster: {type: string}
                policy: {type: string}
                release: {type: integer, description: "At least `backlog_size`, or the answer is 409"}
      responses:
        "200":
          description: What was lifted, and what is still held back
          content:
            application/json:
              schema:
                type: object
                required: [resumed, released, backlog, backlog_size, breakers]
                properties:
                  resumed: {type: integer, description: Pauses lifted}
                  released: {type: integer, description: Actions approved}
                  backlog: {type: array, items: {$ref: "#/components/schemas/Upcoming"}}
                  backlog_size: {type: integer, description: An array counts once}
                  breakers: {type: array, items: {$ref: "#/components/schemas/Breaker"}}
        default: {$ref: "#/components/responses/Fault"}

  /v1/exemptions:
    post:
      operationId: exempt
      summary: Withhold every action on these jobs; for admins
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [id]
              properties:
                id: {$ref: "#/components/schemas/Ids"}
                cluster: {type: string}
                note: {type: string}
      responses:
        "200":
          description: The jobs that are now exempt
          content:
            application/json:
              schema:
                type: object
                required: [exempted]
                properties:
                  exempted: {type: array, items: {$ref: "#/components/schemas/JobName"}}
        default: {$ref: "#/components/responses/Fault"}
    delete:
      operationId: removeExemption
      summary: End an exemption; for admins
      parameters:
        - $ref: "#/components/parameters/requiredIds"
        - $ref: "#/components/parameters/cluster"
      responses:
        "200": {$ref: "#/components/responses/Removed"}
        default: {$ref: "#/components/responses/Fault"}

  /v1/stats:
    get:
      operationId: getStats
      summary: How long jobs waited and why, and the limits that would have spared them
      parameters:
        - $ref: "#/components/parameters/since"
        - $ref: "#/components/parameters/clusters"
        - $ref: "#/components/parameters/users"
        - {name: queue, in: query, schema: {type: array, items: {type: string}}}
        - $ref: "#/components/parameters/progress"
      responses:
        "200":
          description: A row for each queue and reason, and one for each cluster and pending rule
          content:
            application/json:
              schema:
                allOf: [{$ref: "#/components/schemas/Survey"}]
                required: [reasons, limits]
                properties:
                  reasons:
                    type: array
                    items:
                      type: object
                      required: [cluster, queue, reason, verdicts, started, pending, cut_short]
                      properties:
                        cluster: {type: string}
                        queue: {$ref: "#/components/schemas/Text"}
                        reason: {$ref: "#/components/schemas/Text"}
                        verdicts: {type: array, items: {$ref: "#/components/schemas/Verdict"}}
                        started:
                          allOf: [{$ref: "#/components/schemas/Spells"}]
                          required: [jobs, median, p99]
                          properties:
                            jobs: {type: integer}
                            median: {$ref: "#/components/schemas/Seconds"}
                            p99: {$ref: "#/components/schemas/Seconds"}
                        pending: {$ref: "#/components/schemas/Spells"}
                        cut_short: {$ref: "#/components/schemas/Spells"}
                  limits:
                    type: array
                    items:
                      type: object
                      required: [cluster, rule, limit, thin, note, started, pending, cut_short]
                      properties:
                        cluster: {type: string}
                        rule: {$ref: "#/components/schemas/RuleName"}
                        limit: {$ref: "#/components/schemas/Seconds"}
                        thin: {type: boolean, description: It rests on too little to cancel by}
                        note: {$ref: "#/components/schemas/Text"}
                        started: {$ref: "#/components/schemas/Spells"}
                        pending: {$ref: "#/components/schemas/Spells"}
                        cut_short: {$ref: "#/components/schemas/Spells"}
        default: {$ref: "#/components/responses/Fault"}

  /v1/replay:
    post:
      operationId: replay
      summary: What a configuration's pending rules would have cancelled
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [config]
              properties:
                config: {type: string, description: The text of a configuration file}
                file: {type: string, description: Its name in messages}
                since: {type: integer, description: As if it had been loaded then}
                cluster: {$ref: "#/components/schemas/Texts"}
                user: {$ref: "#/components/schemas/Texts"}
                queue: {$ref: "#/components/schemas/Texts"}
                limit: {type: integer, description: Of `jobs`}
                progress: {type: integer, description: As the parameter of /v1/stats}
      responses:
        "200":
          description: The counts are of jobs, and those of a rule of attempts
          content:
            application/json:
              schema:
                allOf: [{$ref: "#/components/schemas/Survey"}, {$ref: "#/components/schemas/Fates"}]
                required: [rules, breakers, trips, notes, jobs, more]
                properties:
                  rules:
                    type: array
                    items:
                      allOf: [{$ref: "#/components/schemas/Fates"}]
                      required: [policy, rule, limit, action]
                      properties:
                        policy: {type: string}
                        rule: {$ref: "#/components/schemas/RuleName"}
                        limit: {type: number}
                        action: {enum: [report, cancel]}
                  breakers:
                    type: array
                    description: The first 1,000 trips
                    items:
                      type: object
                      required: [time, cluster, policy, due, past_hour, max_actions]
                      properties:
                        time: {type: integer}
                        cluster: {type: string}
                        policy: {type: string}
                        due: {type: integer}
                        past_hour: {type: integer}
                        max_actions: {type: integer}
                  trips: {type: integer}
                  notes: {type: array, items: {type: string}, description: What was not replayed or checked}
                  jobs:
                    type: array
                    description: First those that went on to start
                    items:
                      type: object
                      required: [time, cluster, id, attempt, user, policy, rule, action, fate]
                      properties:
                        time: {type: integer}
                        cluster: {type: string}
                        id: {type: string}
                        attempt: {type: integer}
                        user: {type: string}
                        name: {$ref: "#/components/schemas/Text"}
                        queue: {$ref: "#/components/schemas/Text"}
                        reason: {$ref: "#/components/schemas/Text"}
                        policy: {type: string}
                        rule: {$ref: "#/components/schemas/RuleName"}
                        limit: {type: number}
                        elapsed: {type: number}
                        action: {enum: [report, cancel]}
                        note: {$ref: "#/components/schemas/Text"}
                        fate: {enum: [completed, started, pending, cancelled, left]}
                  more: {$ref: "#/components/schemas/More"}
        default: {$ref: "#/components/responses/Fault"}

  /v1/summary:
    get:
      operationId: getSummary
      summary: Actions, outages and pending jobs by verdict; by default of the last day
      parameters:
        - $ref: "#/components/parameters/since"
        - $ref: "#/components/parameters/clusters"
        - $ref: "#/components/parameters/users"
        - $ref: "#/components/parameters/progress"
      responses:
        "200":
          description: What the hand-over page shows
          content:
            application/json:
              schema:
                allOf: [{$ref: "#/components/schemas/Survey"}]
                required: [since, until, activity, outages, actions, actions_left_out, totals]
                properties:
                  since: {type: integer}
                  until: {type: integer}
                  activity:
                    type: array
                    items:
                      type: object
                      required: [cluster, from, every, pending, ended]
                      properties:
                        cluster: {type: string}
                        from: {type: integer}
                        every: {type: integer}
                        pending:
                          type: object
                          description: By verdict, the jobs at `from` and each `every` after; null in an outage
                          additionalProperties: {type: array, items: {type: [integer, "null"]}}
                        ended: {type: object, description: By state, additionalProperties: {type: integer}}
                  outages:
                    type: array
                    items:
                      type: object
                      required: [cluster, began, ended, length, error]
                      properties:
                        cluster: {type: string}
                        began: {$ref: "#/components/schemas/Time"}
                        ended: {type: integer}
                        length: {$ref: "#/components/schemas/Seconds"}
                        error: {$ref: "#/components/schemas/Text"}
                  actions:
                    type: array
                    description: The newest 200 of each outcome
                    items: {$ref: "#/components/schemas/Action"}
                  actions_left_out: {type: integer}
                  totals:
                    type: array
                    items:
                      type: object
                      required: [policy, rule, action, outcome, count]
                      properties:
                        policy: {type: string}
                        rule: {type: string}
                        action: {type: string}
                        outcome: {$ref: "#/components/schemas/Outcome"}
                        count: {type: integer}
        default: {$ref: "#/components/responses/Fault"}

  /v1/backup:
    get:
      operationId: getBackup
      summary: A consistent copy of the database, for admins
      parameters:
        - $ref: "#/components/parameters/progress"
      responses:
        "200":
          description: The file. It is whole if the reply ends properly
          content:
            application/vnd.sqlite3: {}
        default: {$ref: "#/components/responses/Fault"}

  /v1/runs:
    get:
      operationId: describeRuns
      summary: The facts of jobs for a support ticket
      description: Takes `id`, or else a search by `label`, `name` or `workdir`.
      parameters:
        - $ref: "#/components/parameters/ids"
        - $ref: "#/components/parameters/cluster"
        - $ref: "#/components/parameters/users"
        - {name: name, in: query, description: A glob, schema: {type: string}}
        - {name: workdir, in: query, description: A glob, schema: {type: string}}
        - {name: label, in: query, description: KEY=VALUE or KEY, schema: {type: array, items: {type: string}}}
        - $ref: "#/components/parameters/since"
      responses:
        "200":
          description: Up to 500 jobs
          content:
            application/json:
              schema:
                type: object
                required: [jobs, more]
                properties:
                  more: {type: boolean}
                  jobs:
                    type: array
                    items:
                      allOf: [{$ref: "#/components/schemas/Job"}]
                      required: [summary, history, fatal_lines, run, like_runs]
                      properties:
                        summary: {type: string}
                        history: {type: array, items: {$ref: "#/components/schemas/Change"}}
                        fatal_lines: {$ref: "#/components/schemas/FatalLines"}
                        run: {$ref: "#/components/schemas/Run"}
                        like_runs:
                          type: array
                          description: The latest slow and healthy runs of the same user, name and node count
                          items:
                            type: object
                            required: [id, state, started, seconds, slow, nodes]
                            properties:
                              id: {type: string}
                              state: {$ref: "#/components/schemas/State"}
                              started: {type: integer}
                              seconds: {type: number, description: A step's usual time; without `run` the whole time}
                              slow: {type: boolean}
                              nodes: {$ref: "#/components/schemas/Text"}
        default: {$ref: "#/components/responses/Fault"}

  /v1/nodes:
    get:
      operationId: rankNodes
      summary: The nodes that are in more slow runs or tasks than chance explains
      parameters:
        - $ref: "#/components/parameters/clusters"
        - $ref: "#/components/parameters/users"
        - {name: name, in: query, description: A glob, schema: {type: string}}
        - {name: since, in: query, description: Runs that started since then; by default 30 days ago, schema: {type: integer}}
      responses:
        "200":
          description: The suspects, worst first
          content:
            application/json:
              schema:
                type: object
                required: [summary, thin, since, runs, slow_runs, tasks, slow_tasks, nodes]
                properties:
                  summary: {type: string}
                  thin: {type: boolean, description: Most nodes ran too seldom to be judged}
                  since: {type: integer}
                  runs: {type: integer}
                  slow_runs: {type: integer}
                  tasks: {type: integer}
                  slow_tasks: {type: integer}
                  nodes:
                    type: array
                    items:
                      type: object
                      required: [cluster, node, slow, total, expected, chance, tied]
                      properties:
                        cluster: {type: string}
                        node: {type: string}
                        slow: {type: integer}
                        total: {type: integer, description: The runs and tasks that it was in}
                        expected: {type: number, description: How many of them would be slow on any node}
                        chance: {type: number, description: That some node would look as bad by chance}
                        tied: {type: integer, description: Other nodes that were in just the same ones}
        default: {$ref: "#/components/responses/Fault"}

components:
  parameters:
    progress:
      name: progress
      in: query
      description: >
        With 1, lines of `{"progress": SHARE}` may come before the reply. A fault after one of them
        is a line of `{"error", "status"}`.
      schema: {type: integer}
    ids: {name: id, in: query, schema: {type: array, items: {type: string}}}
    requiredIds: {name: id, in: query, required: true, schema: {type: array, items: {type: string}}}
    cluster: {name: cluster, in: query, description: Needed where an id names jobs on several, schema: {type: string}}
    clusters: {name: cluster, in: query, schema: {type: array, items: {type: string}}}
    users: {name: user, in: query, schema: {type: array, items: {type: string}}}
    policies: {name: policy, in: query, schema: {type: array, items: {type: string}}}
    since: {name: since, in: query, description: Leave out what was over before this time, schema: {type: integer}}
    limit: {name: limit, in: query, schema: {type: integer}}

  responses:
    Fault:
      description: >
        400 a wrong request; 403 no permission; 404 no such job or path; 405 wrong method; 409 an
        ambiguous id, or too small a `release`; 410 pruned events; 413 too large; 429 over the
        caller's cap; 503 try again.
      content:
        application/json:
          schema:
            type: object
            required: [error]
            properties:
              error: {type: string, description: A sentence for people}
    Removed:
      description: How many were removed
      content:
        application/json:
          schema:
            type: object
            required: [removed]
            properties:
              removed: {type: integer}

  schemas:
    Text: {type: [string, "null"]}
    Time: {type: [integer, "null"], description: UTC epoch seconds}
    Seconds: {type: [number, "null"]}
    Duration: {type: string, examples: [90s, 1h30m, "1-12:00:00"]}
    More: {type: boolean, description: Whether `limit` left some out}
    Since: {type: integer, description: Opaque. An ending counts only after a poll that began later}
    Ids: {type: [array, string, integer], items: {type: [string, integer]}}
    Texts: {type: [array, string], items: {type: string}}
    Labels: {type: object, additionalProperties: {type: string}}
    Survey:
      type: object
      required: [own_jobs_only, clusters]
      properties:
        own_jobs_only: {type: boolean}
        clusters:
          type: array
          description: Those that were polled in this time
          items:
            type: object
            required: [name, since, until, observed]
            properties:
              name: {type: string}
              since: {type: integer}
              until: {type: integer}
              observed: {type: number}
    Spells:
      type: object
      required: [count, longest]
      properties:
        count: {type: integer}
        longest: {$ref: "#/components/schemas/Seconds"}
    Fates:
      type: object
      required: [due, would_cancel, started, completed, pending, cancelled, left]
      properties:
        due: {type: integer}
        would_cancel: {type: integer}
        started: {type: integer, description: Of those due; it includes `completed`}
        completed: {type: integer}
        pending: {type: integer}
        cancelled: {type: integer, description: By qwarden, before they started}
        left: {type: integer, description: In another way, without starting}
    State:
      enum: [unseen, pending, starting, running, suspended, unknown,
             completed, failed, timeout, interrupted, cancelled, lost]
    Verdict: {enum: [queued, transient, waiting, blocked, doomed, null]}
    Outcome: {enum: [reported, sent, done, spared, withheld, failed]}
    RuleName:
      enum: [max_doomed, max_blocked, max_transient, max_pending, fatal_output, max_silence,
             max_slowdown, cancel]
    Exit:
      description: >
        0 completed; 1 failed; 10 and 11 cancelled by qwarden while pending and while running;
        12 timeout; 13 interrupted; 14 cancelled by someone else; 15 lost or never seen;
        124 not ended.
      enum: [0, 1, 10, 11, 12, 13, 14, 15, 124]

    Keys:
      type: object
      description: The keys of a policy that a watch may set. The text `none` switches one off.
      properties:
        max_doomed: {$ref: "#/components/schemas/Duration"}
        max_blocked: {$ref: "#/components/schemas/Duration"}
        max_transient: {$ref: "#/components/schemas/Duration"}
        max_pending: {$ref: "#/components/schemas/Duration"}
        fatal_output: {$ref: "#/components/schemas/Texts"}
        max_silence: {$ref: "#/components/schemas/Duration"}
        max_slowdown: {type: [number, string]}
        cancel: {type: [boolean, string], description: Cancel the job now}
        action: {enum: [cancel, requeue, report]}
        warn_before: {$ref: "#/components/schemas/Duration"}
        signal: {type: string}
        signal_delay: {$ref: "#/components/schemas/Duration"}
        transient_reasons: {$ref: "#/components/schemas/Texts"}
        blocked_reasons: {$ref: "#/components/schemas/Texts"}
        output: {$ref: "#/components/schemas/Texts"}
        progress: {type: string}
        total: {type: [integer, string]}
        baseline: {$ref: "#/components/schemas/Duration"}
        fatal_grace: {$ref: "#/components/schemas/Duration"}
        slow_steps: {type: [integer, string]}

    JobName:
      type: object
      required: [cluster, id]
      properties:
        cluster: {$ref: "#/components/schemas/Text", description: null for an unseen job that may be on any}
        id: {type: string}

    Watch:
      allOf: [{$ref: "#/components/schemas/JobName"}]
      required: [bound]
      properties:
        bound: {type: boolean, description: Whether the job has been seen}

    Ending:
      type: object
      required: [exit, text]
      properties:
        exit: {$ref: "#/components/schemas/Exit"}
        text: {type: string, description: One sentence}

    Job:
      allOf: [{$ref: "#/components/schemas/JobName"}]
      description: What is not known is null.
      required: [group, attempt, user, account, queue, qos, name, workdir, state, native_state,
                 reason, detail, verdict, evidence, submitted, started, ended, time_limit,
                 exit_code, nodes, node_count, labels, findings, stale, ending]
      properties:
        group: {$ref: "#/components/schemas/Text", description: The id of its array or heterogeneous job}
        attempt: {type: [integer, "null"], description: A requeue starts a new one}
        user: {$ref: "#/components/schemas/Text"}
        account: {$ref: "#/components/schemas/Text"}
        queue: {$ref: "#/components/schemas/Text"}
        qos: {$ref: "#/components/schemas/Text"}
        name: {$ref: "#/components/schemas/Text"}
        workdir: {$ref: "#/components/schemas/Text"}
        state: {$ref: "#/components/schemas/State"}
        native_state: {$ref: "#/components/schemas/Text", description: The scheduler's own word}
        reason: {$ref: "#/components/schemas/Text", description: The bare code}
        detail: {$ref: "#/components/schemas/Text", description: The scheduler's own wording}
        verdict: {$ref: "#/components/schemas/Verdict"}
        evidence: {$ref: "#/components/schemas/Text"}
        submitted: {$ref: "#/components/schemas/Time"}
        started: {$ref: "#/components/schemas/Time"}
        ended: {$ref: "#/components/schemas/Time"}
        time_limit: {$ref: "#/components/schemas/Seconds"}
        exit_code: {type: [integer, "null"]}
        nodes: {$ref: "#/components/schemas/Text"}
        node_count: {type: [integer, "null"]}
        labels: {$ref: "#/components/schemas/Labels"}
        findings:
          type: array
          items:
            type: object
            required: [kind, text]
            properties:
              kind: {enum: [slow, gaps, overrun]}
              text: {type: string}
              factor: {type: number, description: "slow: over the baseline"}
              baseline: {type: number}
              baseline_from: {enum: [setting, history, first_steps, run_times]}
              since: {type: integer}
              until: {$ref: "#/components/schemas/Time", description: null while it lasts}
              step: {type: number, description: The first slow one}
              length: {type: number, description: "gaps: of each"}
              count: {type: integer}
              projected: {type: number, description: "overrun: the whole run time"}
              start_up: {type: number}
              period: {type: number, description: From step to step}
              shards: {type: [integer, "null"], description: null if no number would fit}
        stale: {type: boolean, description: Whether its cluster has stopped answering}
        ending:
          oneOf: [{$ref: "#/components/schemas/Ending"}, {type: "null"}]

    FatalLines:
      type: array
      description: Empty for all but the job's owner and root
      items:
        type: object
        required: [attempt, time, file, line]
        properties:
          attempt: {type: integer}
          time: {type: integer}
          file: {type: string}
          line: {type: string}

    Run:
      type: [object, "null"]
      description: The latest attempt that printed progress lines
      required: [attempt, baseline, baseline_from, typical, present, steps]
      properties:
        attempt: {type: integer}
        baseline: {$ref: "#/components/schemas/Seconds"}
        baseline_from: {enum: [setting, history, first_steps, null]}
        typical: {$ref: "#/components/schemas/Seconds", description: Of all steps}
        present: {$ref: "#/components/schemas/Seconds", description: Of the last five}
        steps:
          type: array
          items:
            type: object
            required: [step, count, seconds, time, slow]
            properties:
              step: {type: number, description: How many were done by its end}
              count: {type: number, description: How many steps it stands for}
              seconds: {$ref: "#/components/schemas/Seconds"}
              time: {type: integer, description: When it was read}
              slow: {type: boolean, description: At least twice the baseline}

    Explained:
      allOf: [{$ref: "#/components/schemas/Job"}]
      required: [summary, history, actions, clocks, rules, exempt, parts]
      properties:
        summary: {type: string, description: One sentence on where the job stands}
        history: {type: array, items: {$ref: "#/components/schemas/Change"}}
        actions: {type: array, items: {$ref: "#/components/schemas/Action"}}
        clocks:
          type: object
          description: Observed time
          required: [pending, transient, blocked, doomed]
          properties:
            pending: {type: number}
            transient: {type: number}
            blocked: {type: number}
            doomed: {type: number}
        rules: {type: array, items: {$ref: "#/components/schemas/Rule"}}
        exempt: {$ref: "#/components/schemas/Text", description: Who exempted it and why}
        parts: {type: array, items: {$ref: "#/components/schemas/Job"}}
        run: {$ref: "#/components/schemas/Run"}
        fatal_lines: {$ref: "#/components/schemas/FatalLines"}

    Change:
      type: object
      required: [time, attempt, state, reason, verdict]
      properties:
        time: {$ref: "#/components/schemas/Time"}
        attempt: {type: integer}
        state: {$ref: "#/components/schemas/State"}
        reason: {$ref: "#/components/schemas/Text"}
        verdict: {$ref: "#/components/schemas/Verdict"}

    Event:
      allOf: [{$ref: "#/components/schemas/JobName"}, {$ref: "#/components/schemas/Change"}]
      required: [seq, user]
      properties:
        seq: {type: integer}
        user: {$ref: "#/components/schemas/Text"}

    Rule:
      type: object
      required: [policy, rule, action, limit, elapsed, due_in, due, note]
      properties:
        policy: {type: string, description: "`watch` for the owner's own rules"}
        rule: {$ref: "#/components/schemas/RuleName"}
        action: {enum: [report, cancel, requeue]}
        limit: {$ref: "#/components/schemas/Seconds"}
        elapsed: {$ref: "#/components/schemas/Seconds"}
        due_in: {$ref: "#/components/schemas/Seconds", description: null while its clock stands}
        due: {type: boolean}
        note: {$ref: "#/components/schemas/Text", description: What holds it back}

    Upcoming:
      allOf: [{$ref: "#/components/schemas/JobName"}, {$ref: "#/components/schemas/Rule"}]
      required: [user, name, evidence]
      properties:
        user: {$ref: "#/components/schemas/Text"}
        name: {$ref: "#/components/schemas/Text"}
        evidence: {$ref: "#/components/schemas/Text"}

    Action:
      allOf: [{$ref: "#/components/schemas/JobName"}]
      required: [time, attempt, user, name, policy, rule, limit, elapsed, action, evidence, outcome,
                 note, tries, settled]
      properties:
        time: {$ref: "#/components/schemas/Time"}
        attempt: {type: integer}
        user: {$ref: "#/components/schemas/Text"}
        name: {$ref: "#/components/schemas/Text"}
        policy: {type: string}
        rule: {$ref: "#/components/schemas/RuleName"}
        limit: {$ref: "#/components/schemas/Seconds"}
        elapsed: {$ref: "#/components/schemas/Seconds"}
        action: {enum: [report, cancel, requeue, signal]}
        evidence: {$ref: "#/components/schemas/Text"}
        outcome: {$ref: "#/components/schemas/Outcome"}
        note: {$ref: "#/components/schemas/Text"}
        tries: {type: integer}
        settled: {$ref: "#/components/schemas/Time"}
        fatal_lines: {$ref: "#/components/schemas/FatalLines"}
        history:
          type: array
          description: The job's history as it stood then, where `id` was asked for
          items: {$ref: "#/components/schemas/Change"}

    Cluster:
      type: object
      required: [name, plugin, poll, stale, polled, took, age, jobs, error, warning]
      properties:
        name: {type: string}
        plugin: {type: string}
        poll: {type: number}
        stale: {type: boolean}
        polled: {type: [number, "null"], description: The time of the last good poll}
        took: {$ref: "#/components/schemas/Seconds", description: How long that poll took}
        age: {$ref: "#/components/schemas/Seconds", description: Since the last good poll}
        jobs: {type: integer}
        error: {$ref: "#/components/schemas/Text"}
        warning: {$ref: "#/components/schemas/Text"}

    Pause:
      type: object
      required: [cluster, by, time, until, note]
      properties:
        cluster: {$ref: "#/components/schemas/Text", description: null for all}
        by: {type: string}
        time: {$ref: "#/components/schemas/Time"}
        until: {$ref: "#/components/schemas/Time"}
        note: {$ref: "#/components/schemas/Text"}

    Breaker:
      type: object
      required: [cluster, policy, time, backlog]
      properties:
        cluster: {type: string}
        policy: {type: string}
        time: {$ref: "#/components/schemas/Time"}
        backlog: {type: [integer, "null"], description: Only for admins and readers}
