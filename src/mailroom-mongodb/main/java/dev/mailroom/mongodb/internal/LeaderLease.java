package dev.mailroom.mongodb.internal;

import com.mongodb.MongoException;
import com.mongodb.client.MongoCollection;
import com.mongodb.client.model.Filters;
import com.mongodb.client.model.FindOneAndUpdateOptions;
import com.mongodb.client.model.ReturnDocument;
import com.mongodb.client.model.Updates;
import java.time.Duration;
import java.time.Instant;
import java.util.Optional;
import org.bson.BsonDocument;
import org.bson.conversions.Bson;

/** A document that says which replica does a job, and until when. */
public record LeaderLease(MongoCollection<BsonDocument> leases, String id, String owner) {
  public static final String UNTIL = "until";
  private static final String OWNER = "owner";

  /**
   * Takes or renews the lease and returns its document, or nothing if another replica holds it.
   *
   * @param create whether to create the document if it is missing
   */
  public Optional<BsonDocument> take(Duration length, boolean create) {
    Bson free = Filters.or(Filters.eq(OWNER, owner), Filters.lte(UNTIL, MongoExpressions.now()));
    var options = new FindOneAndUpdateOptions().upsert(create).returnDocument(ReturnDocument.AFTER);
    try {
      return Optional.ofNullable(
          leases.findOneAndUpdate(Filters.and(Filters.eq(id), free), heldFor(length), options));
    } catch (MongoException e) {
      if (MongoErrors.code(e) == MongoErrors.DUPLICATE_KEY) {
        return Optional.empty();
      }
      throw e;
    }
  }

  /** Renews the lease and makes these changes, or returns false if another replica has taken it. */
  public boolean renew(Duration length, Bson... changes) {
    Bson mine = Filters.and(Filters.eq(id), Filters.eq(OWNER, owner));
    Bson update = Updates.combine(heldFor(length), Updates.combine(changes));
    return leases.updateOne(mine, update).getMatchedCount() == 1;
  }

  private Bson heldFor(Duration length) {
    Bson until = Updates.set(UNTIL, MongoExpressions.date(Instant.now().plus(length)));
    return Updates.combine(Updates.set(OWNER, owner), until);
  }
}
