package dev.mailroom.operations.internal;

import static dev.mailroom.testing.Encoded.packed;
import static dev.mailroom.testing.Eventually.eventually;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.JsonNode;
import dev.mailroom.Decoder;
import dev.mailroom.Message;
import dev.mailroom.MessageIterator;
import dev.mailroom.Outage;
import dev.mailroom.Reject;
import dev.mailroom.consume.ConsumerLoop;
import dev.mailroom.consume.LoopOptions;
import dev.mailroom.memory.MemoryStore;
import dev.mailroom.memory.MemoryTopic;
import dev.mailroom.outbox.spi.OutboxRecord;
import dev.mailroom.spi.Address;
import dev.mailroom.spi.Origin;
import dev.mailroom.spi.Transport;
import dev.mailroom.store.FailedMessage;
import dev.mailroom.store.Inbox;
import dev.mailroom.store.PublishOptions;
import dev.mailroom.store.internal.bson.Payloads;
import dev.mailroom.store.internal.failed.SkippedRecords;
import dev.mailroom.store.internal.merge.FieldChange;
import dev.mailroom.store.internal.merge.Version;
import dev.mailroom.store.internal.names.Claim;
import dev.mailroom.store.internal.names.NameRegistry;
import dev.mailroom.store.spi.InboxStore;
import dev.mailroom.store.spi.Target;
import java.time.Duration;
import java.time.Instant;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.bson.BsonDocument;
import org.junit.jupiter.api.Test;

class OperationsTest {
  private final MemoryStore store = new MemoryStore();
  private final MemoryTopic topic = new MemoryTopic();
  private final List<Message> applied = new CopyOnWriteArrayList<>();
  private List<String> encodings = List.of();
  private Supplier<List<Decoder>> decoders = List::of;

  private Runnable beforeTopics = () -> {};
  private Runnable beforeTransport = () -> {};

  private final Deployment deployment =
      new Deployment() {
        @Override
        public InboxStore store() {
          return store;
        }

        @Override
        public List<Topic> topics() {
          beforeTopics.run();
          return List.of(new Topic("t", "in memory", List.of("w"), false, List.of(), encodings));
        }

        @Override
        public List<Worker> workers() {
          return List.of(
              new Worker(
                  "w",
                  List.of(new Subscription("t", "w")),
                  List.of(),
                  List.of(Target.named("orders"))));
        }

        @Override
        public Transport transport(String name) {
          beforeTransport.run();
          return topic;
        }

        @Override
        public List<Decoder> decoders(String name) {
          return decoders.get();
        }
      };

  private final FailedMessages failed = FailedMessages.inStore(deployment);
  private final MessageEditor editor = new MessageEditor(deployment);

  /** Rejects a body that has a typo. */
  private final Inbox inbox =
      Inbox.of(
              store,
              "w",
              (message, changes) -> {
                if (message.body().contains("typo")) {
                  throw new Reject("a typo");
                }
                applied.add(message);
              })
          .withIdField("id");

  @Test
  void appliesATwiceEditedEncodedMessageOnceUnderItsOwnId() {
    encodings = List.of("base64", "gzip");
    decoders = () -> List.of(Decoder.base64(), Decoder.gzip());
    String original = "{\"id\": \"a\", \"to\": \"first typo\"}";
    topic.send(packed(original));
    drain(inbox);
    assertThat(editor.editableBody(theFailed())).isEqualTo(original);

    edit("{\"id\": \"b\", \"to\": \"second typo\"}");
    drain(inbox);
    assertThat(editor.originalBody(theFailed())).contains(original);
    edit("{\"id\": \"c\", \"to\": \"Elm\"}");
    assertThat(editor.originalBody(theFailed())).contains(original);
    drain(inbox);
    topic.send(packed(original));
    drain(inbox);

    assertThat(applied)
        .extracting(one -> one.id() + one.body())
        .containsExactly("a{\"id\": \"c\", \"to\": \"Elm\"}");
    assertThat(store.failed(5)).isEmpty();
  }

  @Test
  void encodesAnEditThatLooksLikeBase64() {
    declare("base64", Decoder.base64());
    add("t", base64("typo"), "why");
    assertThat(editor.editableBody(theFailed())).isEqualTo("typo");

    edit("Elms");

    assertThat(theFailed().message().body()).isEqualTo(base64("Elms"));
  }

  @Test
  void takesAnEditAsItIsIfTheOldBodyDidNotDecode() {
    declare("base64", Decoder.base64());
    add("t", "e30*", "why");

    edit("e30=");

    assertThat(editor.editableBody(theFailed())).isEqualTo("{}");
  }

  @Test
  void refusesAnEditThatItsWorkerWouldTakeForARepeat() {
    topic.send("{\"id\": 1, \"to\": \"typo\"}");
    drain(inbox, () -> topic.send("{\"id\": 1}"));

    assertThatThrownBy(() -> edit("{\"id\": 1, \"to\": \"Elm\"}"))
        .hasMessageContaining("has been applied since");
    assertThat(theFailed().message().body()).contains("typo");
  }

  @Test
  void keepsButDoesNotSendAnEditThatAnotherHasOvertaken() {
    String key = add("t", "old", "why").key();
    beforeTopics =
        () -> {
          beforeTopics = () -> {};
          edit("theirs");
        };

    assertThatThrownBy(() -> editor.editAndRetry(key, "mine", RedriveOptions.DEFAULT))
        .hasMessageContaining("your edit was not sent");

    assertThat(store.failedLog().page("", 5))
        .extracting(
            head -> editor.get(head.key()).orElseThrow().message().body() + " " + head.redriven())
        .containsExactlyInAnyOrder("theirs true", "mine false");
  }

  @Test
  void saysThatAnEditIsStoredIfItsQueueIsDown() {
    add("t", "old", "why");
    beforeTransport =
        () -> {
          throw new Outage("the queue is down");
        };

    assertThatThrownBy(() -> edit("new")).hasMessageContainingAll("is stored", "is down");
    assertThat(editor.originalBody(theFailed())).contains("old");
  }

  @Test
  void refusesToEditAnOutboxRecord() {
    SkippedRecords.addFailed(store, OutboxRecord.of("t", null, "old", null), null, "refused");

    assertThatThrownBy(() -> edit("new")).hasMessageContaining("could not keep its original");
    assertThat(theFailed().message().body()).isEqualTo("old");
  }

  @Test
  void searchesWhatDeclaredBase64DecodesToAndNotItsLetters() {
    declare("base64", Decoder.base64());
    String bob = base64("{\"to\": \"Bob\"}");
    add("t", bob, "why");
    add("t", base64("{\"to\": \"Zo\\u00eb\"}"), "why");
    add("t", "{\"to\": \"Zoë\", \"encoded\": false}", "why");

    assertThat(purge(bob.substring(0, 4))).isZero();
    assertThat(purge("zoë")).isEqualTo(2);
    assertThat(theFailed().message().body()).isEqualTo(bob);
  }

  @Test
  void decodesWhatFailedBeforeItsTopicWasRenamed() {
    declare("base64", Decoder.base64());
    Origin queue = new Origin(new Address("queue", "q", null, null), null);
    for (String name : List.of("former", "t")) {
      NameRegistry.of(store).use(new Claim("w", name, queue, true, Map.of(), Optional.empty()));
    }
    add("former", base64("Ann Lee"), "why");

    assertThat(editor.editableBody(theFailed())).isEqualTo("Ann Lee");

    assertThat(purge("ann lee")).isOne();
  }

  @Test
  void saysThatItCouldNotSearchGzipThatIsCutOff() {
    encodings = List.of("base64", "gzip");
    decoders = () -> List.of(Decoder.base64(), Decoder.gzip());
    add("t", packed("Ann Lee").substring(0, 28), "why");
    Progress progress = new Progress();

    failed.purge(Selection.all().withBody("Ann Lee"), progress);

    assertThat(progress.gaps()).singleElement().asString().contains("rejects their bytes");
  }

  @Test
  void refusesATextThatIsEmptyOrWasNotReadWhole() {
    assertThatThrownBy(() -> new Selection(null, null, "", null, null, Instant.EPOCH, Instant.MAX))
        .hasMessageContaining("is empty");
    assertThatThrownBy(() -> purge("Zo\uFFFD\uFFFD")).hasMessageContaining("LC_ALL");
  }

  @Test
  void takesTheIdFromAnEditIfTheOriginalHadNone() {
    topic.send("{}");
    drain(inbox);

    edit("{\"id\": 7}");
    drain(inbox);

    assertThat(applied).extracting(Message::id).containsExactly("7");
  }

  @Test
  void leavesTheirOwnIdsToThePartsOfAnEditedMessage() {
    MessageIterator splitting =
        message -> {
          for (JsonNode part : message.json()) {
            inbox.handle(message.toBuilder().body(part.toString()).build());
          }
        };
    topic.send("[{\"id\": 1}, {\"id\": 2, \"to\": \"typo\"}, {\"id\": 3}]");
    drain(splitting, () -> edit("[{\"id\": 1}, {\"id\": 2}, {\"id\": 3}]"));

    assertThat(applied).extracting(Message::id).containsExactly("1", "2", "3");
  }

  @Test
  void keepsTheVersionAndTheTypesOfAnEditedDocument() {
    String typed =
        "{id: ObjectId('65a1b2c3d4e5f60718293a4b'), n: NumberLong(%s), price: NumberDecimal('1.50'), at: [%s], to: '%s'}";
    String date = "ISODate('2027-01-0%sT00:00:00Z')";
    Message document =
        Payloads.toMessage(
                "t", "1", BsonDocument.parse(typed.formatted(1, date.formatted(1), "typo")))
            .build();
    store.addFailed(FailedMessage.of("w", "1", document, new Reject("a typo"), 1));
    assertThatThrownBy(() -> edit("[]"))
        .isInstanceOf(Refusal.class)
        .hasMessageContaining("not a JSON object");

    assertThatThrownBy(() -> edit(editor.editableBody(theFailed()).replace("01-01", "01-32")))
        .hasMessageContaining("\"at\" does not fit its type");
    edit(
        editor
            .editableBody(theFailed())
            .replace("typo", "Elm")
            .replace("01-01", "01-02")
            .replace(":1,", ":2,"));
    drain(inbox);

    assertThat(Payloads.document(applied.get(0)))
        .isEqualTo(BsonDocument.parse(typed.formatted(2, date.formatted(2), "Elm")));
    assertThat(Version.of(applied.get(0))).isEqualTo(Version.of(document));
  }

  @Test
  void changesNothingIfAnEditCannotBeSent() {
    FailedMessage stray = add("elsewhere", "{}", "why");

    assertThatThrownBy(() -> edit("{\"id\": 1}"))
        .isInstanceOf(Refusal.class)
        .hasMessageContaining("elsewhere");

    assertThat(theFailed().key()).isEqualTo(stray.key());
  }

  @Test
  void purgesAMessageWhoseOriginalAloneMentionsTheTextEvenWhileItIsRedriven() {
    add("t", "{\"to\": \"Ann Lee\"}", "why");
    edit("{\"to\": \"nobody\"}");
    add("t", "{\"to\": \"Bob\"}", "why");

    assertThat(failed.purge(Selection.all().withBody("ann lee"), new Progress()).deleted()).isOne();

    assertThat(theFailed().message().body()).contains("Bob");
  }

  @Test
  void searchesThroughACustomDecoderAndSaysSoIfItCannot() {
    encodings = List.of("com.example.Reversed");
    decoders =
        () ->
            List.of(
                message ->
                    message.toBuilder()
                        .body(new StringBuilder(message.body()).reverse().toString())
                        .build());
    add("t", "eeL nnA", "why");
    Selection ann = Selection.all().withBody("Ann Lee");
    assertThat(failed.list(ann, "", 5, new Progress()).items()).hasSize(1);

    decoders =
        () -> {
          throw new Refusal("no such class");
        };
    Progress progress = new Progress();
    assertThat(failed.list(ann, "", 5, progress).items()).isEmpty();
    assertThat(progress.gaps()).singleElement().asString().contains("\"t\"", "no such class");
  }

  @Test
  void purgesOneGroupOfASummaryAndStopsAfterAPageWhenAsked() {
    IntStream.range(0, 600).forEach(n -> add("t", "" + n, "order " + n + " is lost"));
    add("t", "other", "another bug");
    List<FailedMessages.Group> groups = failed.summary(Selection.all(), new Progress());
    assertThat(groups)
        .extracting(one -> one.messages() + " " + one.cause())
        .containsExactly("600 order … is lost", "1 another bug");
    assertThat(failed.summary(Selection.all().withGroup("v", null), new Progress())).isEmpty();
    Selection lost = Selection.all().withGroup("w", groups.get(0).causeId());
    Progress impatient =
        new Progress(
            progress ->
                Optional.of(progress).filter(one -> one.done() > 0).ifPresent(Progress::stop));

    long first = failed.purge(lost, impatient).deleted();

    assertThat(first).isBetween(1L, 500L);
    assertThat(failed.purge(lost, new Progress()).deleted()).isEqualTo(600 - first);
    assertThat(theFailed().reason()).isEqualTo("another bug");
  }

  @Test
  void findsANumberAsADocumentsIdAndInEachKindOfWaitingMessage() throws Exception {
    store.outbox().addTopic("out", new MemoryTopic());
    Inbox.of(
            store,
            "w",
            (message, changes) -> {
              changes.upsert("orders", 1234, Map.of("status", "paid"));
              changes.increment("orders", 1234, "parcels", 1);
              IntStream.range(1200, 1300).forEach(order -> changes.publish("out", "k", order));
              changes.publish(
                  "out", null, "remind", PublishOptions.after(Duration.ofDays(1)).timerId("1234"));
              changes.publish("out", null, "other", PublishOptions.after(Duration.ofDays(1)));
            })
        .handle(Message.builder("t", "1", "{}").sentAt(Instant.EPOCH).build());
    add("t", "{\"order\": 1234}", "why");
    add("t", "{\"orders\": [1234]}", "why");
    add("t", "{\"order\": 1235}", "why");

    Finder.Findings found = new Finder(deployment).find("1234", 1, new Progress());

    assertThat(found.documents().get(0).fields())
        .contains(
            new FieldChange("status", "\"paid\"", Instant.EPOCH, null, null),
            new FieldChange("parcels", "1", null, null, Instant.EPOCH));
    assertThat(found.failed().count()).isEqualTo(2);
    assertThat(found.failed().first()).hasSize(1);
    assertThat(found.records().first()).extracting(OutboxRecord::body).containsExactly("1234");
    assertThat(found.timers().first())
        .extracting(WaitingTimers.Waiting::body)
        .containsExactly("\"remind\"");
  }

  @Test
  void pagesThroughTimersThatAreDueTogetherAndCancelsOne() {
    store.outbox().addTopic("out", new MemoryTopic());
    PublishOptions later = PublishOptions.at(Instant.parse("2099-01-01T00:00:00Z"));
    store.transact(tx -> IntStream.range(0, 250).forEach(n -> tx.publish("out", null, n, later)));
    WaitingTimers timers = new WaitingTimers(deployment);
    Page<WaitingTimers.Waiting> first = timers.list("", 220);
    String last = first.items().get(219).id();

    assertThat(List.of(timers.cancel(last), timers.cancel(last))).containsExactly(true, false);

    Page<WaitingTimers.Waiting> second = timers.list(first.next(), 220);
    assertThat(second.items())
        .hasSize(30)
        .first()
        .extracting(WaitingTimers.Waiting::body)
        .isEqualTo("220");
    assertThat(second.next()).isNull();
    assertThat(timers.list("", 300).items()).hasSize(249);
  }

  /** The message failed a moment ago, as a selection ends at the present. */
  private FailedMessage add(String from, String body, String reason) {
    Message message = Message.builder(from, "1", body).build();
    FailedMessage added =
        new FailedMessage("w", "1", message, reason, "", 1, Instant.now().minusSeconds(1));
    store.addFailed(added);
    return added;
  }

  private void declare(String name, Decoder decoder) {
    encodings = List.of(name);
    decoders = () -> List.of(decoder);
  }

  private static String base64(String text) {
    return Base64.getEncoder().encodeToString(text.getBytes(UTF_8));
  }

  private long purge(String text) {
    return failed.purge(Selection.all().withBody(text), new Progress()).deleted();
  }

  private FailedMessage theFailed() {
    assertThat(store.failed(5)).hasSize(1);
    return store.failed(1).get(0);
  }

  private void edit(String body) {
    editor.editAndRetry(theFailed().key(), body, RedriveOptions.DEFAULT);
  }

  /** Runs a loop until the topic is empty, and again after each further step. */
  private void drain(MessageIterator iterator, Runnable... steps) {
    LoopOptions options =
        LoopOptions.builder().decode(decoders.get().toArray(Decoder[]::new)).build();
    try (ConsumerLoop loop = new ConsumerLoop(topic.source("t", "w"), iterator, options)) {
      loop.start();
      eventually(() -> assertThat(loop.isDrained()).isTrue());
      for (Runnable step : steps) {
        step.run();
        eventually(() -> assertThat(loop.isDrained()).isTrue());
      }
    }
  }
}
