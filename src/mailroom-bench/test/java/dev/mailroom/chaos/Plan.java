package dev.mailroom.chaos;

import java.util.List;
import java.util.Set;
import java.util.stream.Stream;

/**
 * What one trial tries.
 *
 * @param members the size of MongoDB's replica set, if the trial uses one
 */
record Plan(Store store, int members, Source source, Code code, Set<Extra> extras) {
  enum Store {
    MONGODB("MongoDB"),
    DYNAMODB("DynamoDB"),
    POSTGRESQL("PostgreSQL");

    final String label;

    Store(String label) {
      this.label = label;
    }
  }

  enum Source {
    SQS("SQS"),
    FIFO("SQS FIFO"),
    COLLECTION("Collection"),
    MONGO_QUEUE("MongoDB queue"),
    REDIS("Redis");

    final String label;

    Source(String label) {
      this.label = label;
    }

    boolean isOnSqs() {
      return this == SQS || this == FIFO;
    }

    boolean isInMongoDb() {
      return this == COLLECTION || this == MONGO_QUEUE;
    }
  }

  /** How the worker is written. */
  enum Code {
    CHANGES("changes"),
    OWN_CODE("own code"),
    ROUTES("routes");

    final String label;

    Code(String label) {
      this.label = label;
    }
  }

  enum Extra {
    /** One of the two replicas is a Lambda function. It needs routes and an SQS queue. */
    LAMBDA("Lambda"),
    /** One message kills every process that runs it. Routes cannot do that. */
    LETHAL("lethal message"),
    /** The store is broken on purpose, and the checker must notice. */
    SABOTAGE("sabotage");

    final String label;

    Extra(String label) {
      this.label = label;
    }
  }

  static Plan of(Store store, Source source, Code code, Extra... extras) {
    return new Plan(store, 1, source, code, Set.of(extras));
  }

  Plan onThreeMembers() {
    return new Plan(store, 3, source, code, extras);
  }

  boolean has(Extra extra) {
    return extras.contains(extra);
  }

  /** Whether Mailroom itself writes the trial's documents. */
  boolean hasTargets() {
    return code != Code.OWN_CODE && store != Store.POSTGRESQL;
  }

  /** The store, the source and the worker, as the table of results shows them. */
  List<String> labels() {
    Stream<String> worker = extras.stream().sorted().map(extra -> ", " + extra.label);
    return List.of(
        store.label + (members > 1 ? ", " + members + " members" : ""),
        source.label,
        worker.reduce(code.label, String::concat));
  }

  String name() {
    return String.join("/", labels());
  }
}
