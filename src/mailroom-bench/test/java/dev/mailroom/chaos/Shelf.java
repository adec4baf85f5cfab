package dev.mailroom.chaos;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.bson.Document;

/** A trial's store, read through the plain drivers. */
interface Shelf {
  /** DynamoDB's store refuses this field itself, and a validator does so on MongoDB. */
  String REFUSED_FIELD = "_expires";

  /** The URI, URL or table name that the replicas use. */
  String address();

  /** A figure that is cheap to get, and grows by about one for each message that is applied. */
  long progress();

  Counts counts();

  /** The numeric fields of each document. Its id is in "_id". */
  List<Map<String, Long>> documents(String target);

  /** The body of each failed message. */
  List<Document> failed();

  /** How much of each kind the store holds. */
  record Counts(long marks, long records, long timers) {}

  static Map<String, Long> numbersOf(Document document) {
    Map<String, Long> numbers = new HashMap<>();
    document.forEach(
        (name, value) -> {
          if (value instanceof Number number) {
            numbers.put(name, number.longValue());
          }
        });
    return numbers;
  }

  /** A message from MongoDB is stored as a document, which has gained an id. */
  static Document bodyOf(Document failed) {
    Document body =
        failed.containsKey("body")
            ? Document.parse(failed.getString("body"))
            : failed.get("document", Document.class);
    body.remove("_id");
    return body;
  }
}
