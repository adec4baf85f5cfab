package dev.mailroom.mongodb.internal.store;

import static java.util.stream.Collectors.groupingBy;

import com.mongodb.client.FindIterable;
import com.mongodb.client.model.Collation;
import com.mongodb.client.model.Filters;
import dev.mailroom.Reject;
import dev.mailroom.store.internal.bson.Values;
import dev.mailroom.store.spi.DocKey;
import dev.mailroom.store.spi.Target;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.Stream;
import org.bson.BsonDocument;
import org.bson.BsonType;
import org.bson.BsonValue;
import org.bson.conversions.Bson;

/**
 * Finds the documents of one target by id, through its unique index. An id is always sent as an
 * operand, so MongoDB cannot take it for an operator.
 *
 * @param overridesCollation whether the index has no collation, though the collection has one
 * @param isLoose whether the index treats different strings, such as "a" and "A", as one id
 */
public record IdLookup(Target target, boolean overridesCollation, boolean isLoose) {
  static final Collation EXACT = Collation.builder().locale("simple").build();

  /**
   * Returns the stored documents by key. Throws {@link Reject} if an ObjectId is stored only as its
   * hex text, or the reverse.
   */
  public Map<DocKey, BsonDocument> find(
      List<DocKey> keys, Function<Bson, FindIterable<BsonDocument>> query) {
    if (isLoose && keys.stream().map(DocKey::id).anyMatch(IdLookup::holdsText)) {
      throw new Reject(looseCollation(target));
    }
    // MongoDB also matches inside arrays and by collation, so each result is filed by its own key.
    Map<DocKey, BsonDocument> found = new HashMap<>();
    for (Bson filter : filters(keys)) {
      query
          .apply(filter)
          .collation(overridesCollation ? EXACT : null)
          .batchSize(keys.size() + 1)
          .forEach(one -> DocKey.in(one, target).ifPresent(key -> found.put(key, one)));
    }
    for (DocKey key : keys) {
      if (!found.containsKey(key) && key.withOtherIdType().filter(found::containsKey).isPresent()) {
        throw key.otherIdTypeIsStored();
      }
    }
    return found;
  }

  /** MongoDB uses the partial index only for a list of values of one type. */
  private List<Bson> filters(List<DocKey> keys) {
    if (target.docIdFields().size() > 1) {
      return List.of(Filters.or(keys.stream().map(IdLookup::filter).toList()));
    }
    Function<BsonValue, BsonType> type =
        id -> target.isKeyedById() || Values.isNumber(id) ? BsonType.DOUBLE : id.getBsonType();
    Map<BsonType, List<BsonValue>> byType =
        keys.stream()
            .flatMap(key -> Stream.concat(Stream.of(key), key.withOtherIdType().stream()))
            .map(DocKey::id)
            .collect(groupingBy(type));
    return byType.values().stream().map(ids -> Filters.in(target.docIdField(), ids)).toList();
  }

  public static Bson filter(DocKey key) {
    BsonDocument filter = new BsonDocument();
    key.fields().forEach((path, value) -> filter.put(path, new BsonDocument("$eq", value)));
    return filter;
  }

  static boolean holdsText(BsonValue id) {
    if (id.isArray()) {
      return id.asArray().stream().anyMatch(IdLookup::holdsText);
    }
    return id.isDocument()
        ? id.asDocument().values().stream().anyMatch(IdLookup::holdsText)
        : id.isString();
  }

  static String looseCollation(Target target) {
    String advice =
        target.isKeyedById()
            ? "use a collection without that collation, or another docIdField"
            : "give the stored ids and the pipeline's one spelling, as with $toLower, and add a unique index with the collation {locale: \"simple\"}";
    return "the collation of \"%s\" or of its index can take different texts for one \"%s\", and Mailroom compares ids exactly; %s"
        .formatted(target.name(), target.docIdField(), advice);
  }
}
