package dev.mailroom.chaos;

import dev.mailroom.chaos.Plan.Code;

/** Writes a trial's config. Each release gives every topic a new name. */
record ConfigFile(Plan plan, Shelf shelf, Pipe pipe) {
  /** Each event type is one of a message's steps. */
  private static final String PUBLISHING_ROUTES =
      """
          eventTypeField: steps
          routes:
            - eventType: PUBLISH
              pipeline: [$project: {n: 1, counter: 1}]
              docIdField: counter
              publish: outRELEASE
            - eventType: THROW
              pipeline: [$project: {n: {$divide: [$n, 0]}}]
              publish: outRELEASE
      """
          + timerRoute("SET_TIMER", "ORIGINAL", "delay: 1s, timerId: $timer")
          + timerRoute("CANCEL_TIMER", "RECEIPT", "")
          + timerRoute("CANCEL_TIMER", "RECEIPT", "cancelTimer: $timer")
          + timerRoute("REPLACE_TIMER", "RECEIPT", "")
          + timerRoute("REPLACE_TIMER", "REPLACEMENT", "delay: 1s, timerId: $timer");

  private static final String WRITING_ROUTES =
      mergeRoute("MERGE_BY_KEY", "key")
          + mergeRoute("MERGE_BY_ALIAS", "alias")
          + """
                - eventType: WRITE_REFUSED
                  pipeline: [$project: {_id: $n, %s: $n}]
                  target: refused
          """
              .formatted(Shelf.REFUSED_FIELD);

  private static String timerRoute(String step, String role, String options) {
    return """
          - eventType: %s
            pipeline: [$project: {key: 1, role: %s, timer: {$concat: [$timerUse, "-", {$toString: $key}]}}]
            docIdField: key
            publish: {%s}
    """
        .formatted(step, role, "topic: timedRELEASE" + (options.isEmpty() ? "" : ", " + options));
  }

  /** A route cannot add, so each message leaves its weight in a field of its own. */
  private static String mergeRoute(String step, String docIdField) {
    return """
          - eventType: %s
            pipeline:
              - $replaceWith:
                  $mergeObjects:
                    - {n: $n, key: $key, alias: {$add: [$key, 1000000]}}
                    - $arrayToObject:
                        - - {k: {$cond: [{$eq: [{$mod: [$weight, 2]}, 0]}, a, b]}, v: $n}
                          - {k: {$concat: [weight, {$toString: $n}]}, v: $weight}
            target: keys
            docIdField: %s
            versionField: n
    """
        .formatted(step, docIdField);
  }

  String text(int release) {
    return """
    store: {%s}
    topics: %s
    workers:
      tally:
        from: inRELEASE
        idField: n
        concurrency: %d
        retryDelays: %s
        shutdownTimeout: 3s
    %s"""
        .formatted(store(), pipe.topics(), concurrency(), retryDelays(), code())
        .replace("RELEASE", "" + release);
  }

  private String store() {
    return switch (plan.store()) {
      // The batch is so small that the workers fill a second transaction while one runs.
      case MONGODB -> "mongodb: '" + shelf.address() + "', batchSize: 64";
      case DYNAMODB -> "dynamodb: " + shelf.address();
      case POSTGRESQL -> "postgres: '" + shelf.address() + "'";
    };
  }

  private int concurrency() {
    return switch (plan.store()) {
      case MONGODB -> plan.hasTargets() ? 200 : 4;
      case DYNAMODB -> plan.hasTargets() ? 32 : 4;
      case POSTGRESQL -> 10;
    };
  }

  /** A connection that own code keeps losing uses up retries, so they must outlast the weather. */
  private String retryDelays() {
    return plan.code() == Code.OWN_CODE ? "[50ms, 1s, 2s]" : "[50ms, 50ms]";
  }

  private String code() {
    if (plan.code() == Code.ROUTES) {
      return PUBLISHING_ROUTES + (plan.hasTargets() ? WRITING_ROUTES : "");
    }
    Class<?> own =
        switch (plan.store()) {
          case MONGODB -> MongoWorker.class;
          case DYNAMODB -> DynamoWorker.class;
          case POSTGRESQL -> PostgresWorker.class;
        };
    return "    class: %s\n    config: {release: RELEASE}\n"
        .formatted((plan.code() == Code.CHANGES ? ChangesWorker.class : own).getName());
  }
}
