package dev.mailroom.chaos;

import java.util.List;
import java.util.Map;
import org.bson.Document;

/**
 * What the servers hold after a trial.
 *
 * @param keys the fields of each key's document
 * @param failed the body of each failed message
 * @param arrivals what reached the destination, in order
 */
record EndState(
    Map<Integer, Map<String, Long>> keys, List<Document> failed, List<Arrival> arrivals) {
  /**
   * A published result.
   *
   * @param turn its place among its key's commits, from 1
   */
  record Arrival(String outboxId, int n, int key, int turn) {
    static Arrival of(String outboxId, String body) {
      Document result = Document.parse(body);
      return new Arrival(
          outboxId, result.getInteger("n"), result.getInteger("key"), result.getInteger("turn"));
    }
  }
}
