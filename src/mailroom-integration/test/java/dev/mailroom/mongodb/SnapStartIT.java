package dev.mailroom.mongodb;

import static dev.mailroom.testing.Eventually.eventually;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.mongodb.client.MongoDatabase;
import dev.mailroom.Message;
import dev.mailroom.store.Inbox;
import dev.mailroom.testing.Program;
import dev.mailroom.testing.TestMongo;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class SnapStartIT {
  @Test
  void sendsMongoDbNoCommandBeforeTheFirstMessage(@TempDir Path folder) throws Exception {
    MongoDatabase database = TestMongo.shared().newDatabase();
    Map<String, String> snapStart = Map.of("AWS_LAMBDA_INITIALIZATION_TYPE", "snap-start");

    try (Program function =
        Program.main(
            folder, snapStart, Function.class, TestMongo.shared().uri(database.getName()))) {
      eventually(() -> assertThat(function.out()).contains("initialised"));
      assertThat(database.listCollectionNames()).isEmpty();
      function.type("go").exitsWith(0);
    }

    assertThat(database.getCollection("t").countDocuments()).isEqualTo(1);
    assertThat(database.getCollection("mailroom_marks").listIndexes()).hasSize(2);
  }

  /** Connects while it initialises, as a user's handler would. */
  public static final class Function {
    private Function() {}

    public static void main(String[] args) throws Exception {
      try (MongoStore store = MongoStore.connect(args[0])) {
        Inbox inbox =
            Inbox.of(
                store, "w", (message, changes) -> changes.upsert("t", message.body(), Map.of()));
        System.out.println("initialised");
        inbox.handle(
            Message.builder("t", "1", new String(System.in.readAllBytes(), UTF_8)).build());
      }
    }
  }
}
