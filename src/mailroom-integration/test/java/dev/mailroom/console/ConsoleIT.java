package dev.mailroom.console;

import static dev.mailroom.testing.Eventually.eventually;
import static dev.mailroom.testing.TestPostgres.execute;
import static org.assertj.core.api.Assertions.assertThat;

import dev.mailroom.testing.Program;
import dev.mailroom.testing.TestPostgres;
import dev.mailroom.testing.TestQueue;
import dev.mailroom.testing.TestSqs;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Someone on call uses the built jar's console in a real browser. */
class ConsoleIT {
  private static final String MARKUP = "</textarea><script>ran=1</script><img/src=x/onerror=ran=1>";
  private static final String ORDER =
      """
      {"order": "order-%d", "customer": "ada@example.com", "count": "%s", "product": "%s", "currency": "%s"}""";

  @TempDir Path folder;
  private final String database = TestPostgres.shared().newDatabase();
  private final TestQueue queue = TestQueue.fifo();

  @Test
  void recoversFrom300FailuresOfThreeCauses() throws Exception {
    execute(
        database,
        """
        CREATE TABLE products AS SELECT 'mug' AS name;
        ALTER TABLE products ADD PRIMARY KEY (name);
        CREATE TABLE rates AS SELECT 'EUR' AS currency, 1 AS rate;
        CREATE TABLE bills (id text, product text REFERENCES products, amount int)""");
    Files.writeString(
        folder.resolve("mailroom.yaml"),
        """
        store: {postgres: '%s'}
        topics: {orders: {sqs: %s, waitTime: 1s}}
        workers: {billing: {from: orders, class: %s, retryDelays: []}}
        """
            .formatted(database, queue.name(), Billing.class.getName()));
    Program.mailroom(folder, Map.of(), "init").exitsWith(0);
    sendOrders();

    try (Program workers = Program.withClasses(folder, Map.of(), "run");
        Program console = Program.mailroom(folder, Map.of(), "console", "--port", "0")) {
      eventually(() -> assertThat(queue.size()).as(workers.err()).isZero());
      eventually(() -> assertThat(console.out()).as(console.err()).endsWith("\n"));
      execute(database, "INSERT INTO products VALUES ('tea'); INSERT INTO rates VALUES ('CHF', 1)");
      String link = console.out().strip();

      Program.node(folder, "console-incident.js", link, MARKUP).exitsWith(0);

      assertThat(console.terminate().exitsWith(0).err())
          .contains(
              "asked to edit and retry the message",
              "asked to redrive 200 messages",
              "Sent back 99 messages")
          .doesNotContain(link.split("token=", 2)[1], "order-1234", "ada@example.com", MARKUP);
    }
    assertThat(execute(database, "SELECT id FROM bills")).hasSize(300).doesNotHaveDuplicates();
    assertThat(execute(database, "SELECT amount FROM bills WHERE id = 'order-1234'"))
        .containsExactly("12");
  }

  private void sendOrders() {
    IntStream.range(0, 200).forEach(n -> send("k" + n, ORDER.formatted(n, "1", "tea", "EUR")));
    IntStream.range(200, 299).forEach(n -> send("k" + n, ORDER.formatted(n, "1", "mug", "CHF")));
    send(MARKUP, ORDER.formatted(1234, MARKUP, "mug", "EUR"));
  }

  private void send(String key, String body) {
    TestSqs.CLIENT.sendMessage(
        request ->
            request
                .queueUrl(queue.url())
                .messageBody(body)
                .messageGroupId(key)
                .messageDeduplicationId(key));
  }
}
