package dev.mailroom.testing;

import static org.assertj.core.api.Assertions.assertThat;

import com.mongodb.client.MongoDatabase;
import java.util.ArrayList;
import java.util.List;
import org.bson.Document;

/** Counts what MongoDB examines in one database. */
public final class Profile {
  private Profile() {}

  /** The documents and index keys that the work made it look at. */
  public static long examined(MongoDatabase database, Runnable work) {
    database.runCommand(new Document("profile", 2));
    work.run();
    database.runCommand(new Document("profile", 0));
    List<Document> operations =
        database.getCollection("system.profile").find().into(new ArrayList<>());
    assertThat(operations).isNotEmpty();
    return operations.stream()
        .mapToLong(one -> one.getInteger("docsExamined", 0) + one.getInteger("keysExamined", 0))
        .sum();
  }
}
