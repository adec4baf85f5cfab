package dev.mailroom.test;

import static org.assertj.core.api.Assertions.assertThat;

import dev.mailroom.store.spi.DocumentStore;
import java.util.List;
import java.util.stream.Stream;
import org.bson.BsonDocument;

/**
 * What a test class gives the suites for a store with documents. Besides the store, the suites need
 * to write and read the database directly, as another program would. So implement {@link #put} and
 * {@link #documents} with the database's own client.
 */
public interface DocumentStoreFixture extends InboxStoreFixture {
  @Override
  DocumentStore store();

  /** Inserts a document into a target, or replaces the one that has the same {@code _id}. */
  void put(String target, BsonDocument document);

  /**
   * All of a target's documents, in any order. Leave out the field {@code _mailroom}, and any other
   * field that the store adds for itself. A target that was never written has no documents.
   */
  List<BsonDocument> documents(String target);

  /**
   * A document as {@link #documents} would return it. Override this if the database lacks some BSON
   * types. For example, DynamoDB has only one type of number.
   */
  default BsonDocument asStored(BsonDocument document) {
    return document;
  }

  /** Parses MongoDB's Extended JSON, such as <code>{_id: 1, n: NumberLong(2)}</code>. */
  default BsonDocument json(String extendedJson) {
    return BsonDocument.parse(extendedJson);
  }

  /** Asserts that a target holds these documents, written as for {@link #json}, and no others. */
  default void assertHolds(String target, String... expected) {
    assertThat(documents(target))
        .containsExactlyInAnyOrderElementsOf(
            Stream.of(expected).map(this::json).map(this::asStored).toList());
  }
}
