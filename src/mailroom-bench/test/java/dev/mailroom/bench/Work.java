package dev.mailroom.bench;

/** What a contender does with each message. The Node peer has the first three. */
enum Work {
  NOTHING,
  STEADY,
  /** One in a hundred is slow. */
  MIXED,
  /** A mark, a target document and an outbox record in MongoDB. */
  STORE,
  /** A mark and a target document in MongoDB. Half of the messages are for one document. */
  SKEWED,
  /** A mark, an INSERT and an outbox record in PostgreSQL. */
  POSTGRES;

  private static final String TEXT = "x".repeat(1000);

  /** Returns a message's body. Its {@code n} names its document, and its text is its own. */
  String body(int message) {
    int n =
        this != SKEWED
            ? message
            : message % 2 == 0 ? 0 : 1 + Math.floorMod(message / 2 * 7919L, 400);
    return "{\"n\":" + n + ",\"text\":\"" + TEXT + message + "\"}";
  }

  void sleep(int message) throws InterruptedException {
    if (this == STEADY) {
      Thread.sleep(50);
    } else if (this == MIXED) {
      Thread.sleep(message % 100 == 0 ? 2000 : 10);
    }
  }
}
