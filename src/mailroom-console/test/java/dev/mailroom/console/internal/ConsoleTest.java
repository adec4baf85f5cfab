package dev.mailroom.console.internal;

import static dev.mailroom.console.internal.Visitor.BASE;
import static dev.mailroom.console.internal.Visitor.text;
import static dev.mailroom.testing.Eventually.eventually;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.mailroom.Message;
import dev.mailroom.Outage;
import dev.mailroom.Reject;
import dev.mailroom.console.internal.http.CsrfToken;
import dev.mailroom.console.internal.http.Request;
import dev.mailroom.console.internal.http.Response;
import dev.mailroom.console.internal.pages.View;
import dev.mailroom.internal.Text;
import dev.mailroom.operations.internal.Status;
import dev.mailroom.outbox.internal.StoreOutbox;
import dev.mailroom.store.FailedMessage;
import dev.mailroom.store.PublishOptions;
import dev.mailroom.store.spi.Mark;
import java.io.ByteArrayOutputStream;
import java.io.PrintStream;
import java.math.BigInteger;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ConsoleTest {
  private static final List<String> FORMS =
      List.of("/failed/redrive", "/failed/purge", "/failed/edit", "/outbox/skip", "/timers/cancel");

  private final TestDeployment deployment = new TestDeployment();
  private final List<Console> consoles = new ArrayList<>();
  private final Visitor visitor = visitor(new ConsoleOptions(false, false));

  private Visitor visitor(ConsoleOptions options) {
    consoles.add(new Console(deployment, options));
    return new Visitor(consoles.get(consoles.size() - 1));
  }

  @AfterEach
  void close() {
    consoles.forEach(Console::close);
  }

  /** Puts a text into every place where a sender's or a destination's words can be. */
  private String plantEverywhere(String id, String words) {
    Message message =
        Message.builder("orders", id, "{\"note\": \"x " + words + "\"}")
            .attributes(Map.of(words, words))
            .envelope(words)
            .position(new Message.Position(words, BigInteger.ONE))
            .build();
    Reject reject = new Reject("nobody knows " + words + " here");
    reject.setStackTrace(
        new StackTraceElement[] {new StackTraceElement("shop.Bills", "add", "Bills.java", 7)});
    Instant time = Instant.now().minusSeconds(1);
    Message skipped = Message.builder("orders", "skipped", words).build();
    deployment.store.addFailed(
        new FailedMessage(
            StoreOutbox.WORKER, "skipped", skipped, "skipped: " + words, "", 0, time));
    deployment.store.transact(
        tx -> {
          tx.publish("orders", words, words);
          tx.publish("orders", words, words, PublishOptions.after(Duration.ofHours(1)));
        });
    return deployment.fail(message, reject, time);
  }

  private void failMany(int count, String reason) {
    IntStream.range(0, count).forEach(n -> deployment.fail(reason + n, "{}", reason));
  }

  private List<String> failedBodies() {
    return deployment.store.failed(9999).stream().map(one -> one.message().body()).toList();
  }

  private String textOfEndedJob() {
    eventually(() -> assertThat(text(visitor.get("/jobs"))).doesNotContain("Running", "Stopping"));
    return text(visitor.follow(visitor.get("/jobs"), "/jobs/job"));
  }

  /** Opens a page, and asks again while it is loading, as its script would. */
  private void eventuallyShows(String path, String... words) {
    eventually(() -> assertThat(text(visitor.get(path))).contains(words));
  }

  @Test
  void showsMarkupAsTextOnEveryPage() {
    String markup = "'><script>alert(1)</script>{{title}}";
    plantEverywhere(markup, markup);

    Map<String, Response> pages = visitor.crawl();
    pages.put("search", visitor.search(markup));

    FORMS.forEach(form -> assertThat(pages.keySet()).anyMatch(address -> address.contains(form)));
    assertThat(pages.values())
        .allSatisfy(
            page -> {
              assertThat(page.status()).as(page.body()).isEqualTo(200);
              assertThat(page.body()).doesNotContain("<script>alert");
              assertThat(page.headers().get("Content-Security-Policy"))
                  .startsWith("default-src 'none'");
            });
    for (String path : List.of("/failed/messages", "/outbox", "/timers")) {
      assertThat(text(pages.get(BASE + path))).contains(markup);
    }
  }

  @Test
  void hidesWhateverCanQuoteABody() {
    String key = plantEverywhere("m1", "secret");
    assertThat(text(visitor.get("/failed"))).contains("nobody knows secret", "skipped: secret");
    deployment.fail("m2", "{}", "no route for " + Text.eventType("secret"));
    Response editor = visitor.get("/failed/edit?key=" + key);
    Visitor restricted = visitor(new ConsoleOptions(false, true));
    restricted.headers.putAll(visitor.headers);

    assertThat(restricted.crawl().values())
        .allMatch(page -> page.status() == 200)
        .noneMatch(page -> page.body().contains("secret"))
        .anyMatch(page -> page.body().contains("Reject at Bills.add"));
    for (String path :
        List.of(
            "/failed?q=s",
            "/failed/messages?q=s",
            "/failed/purge?q=s",
            "/failed/edit?key=" + key)) {
      assertThat(restricted.get(path).status()).as(path).isEqualTo(403);
    }
    assertThat(restricted.search("s").status()).isEqualTo(403);
    assertThat(restricted.submit(editor, Map.of("body", "{}")).status()).isEqualTo(403);
  }

  @Test
  void offersAndAcceptsNoActionWhenReadOnly() {
    plantEverywhere("m1", "words");
    List<Response> forms = formsOfAllActions();
    Visitor restricted = visitor(new ConsoleOptions(true, false));
    restricted.headers.putAll(visitor.headers);

    assertThat(restricted.crawl().keySet())
        .noneMatch(address -> FORMS.stream().anyMatch(address::contains));
    assertThat(forms)
        .allMatch(form -> restricted.submit(form, Map.of("body", "{}")).status() == 403);
    assertThat(text(restricted.search("words"))).contains("2 messages");
    assertNothingWasDone();
  }

  @Test
  void actsOnlyOnAFormThatItGaveToTheSameBrowser() {
    plantEverywhere("m1", "words");
    Visitor stranger = new Visitor(consoles.get(0));
    Visitor fromElsewhere = new Visitor(consoles.get(0));

    for (Response form : formsOfAllActions()) {
      fromElsewhere.headers.putAll(visitor.headers);
      fromElsewhere.headers.put("sec-fetch-site", "same-site");
      assertThat(Visitor.hiddenFields(form)).containsEntry("_csrf", "the host's");
      assertThat(form.body()).contains("enctype=\"multipart/form-data\"");
      assertThat(visitor.submit(form, Map.of(CsrfToken.FIELD, "")).status()).isEqualTo(403);
      assertThat(stranger.submit(form, Map.of()).status()).isEqualTo(403);
      assertThat(fromElsewhere.submit(form, Map.of()).status()).isEqualTo(403);
    }
    assertNothingWasDone();
  }

  private List<Response> formsOfAllActions() {
    List<Response> forms =
        visitor.crawl().values().stream()
            .filter(page -> page.body().contains("method=\"post\""))
            .filter(page -> !page.body().contains("role=\"search\""))
            .toList();
    assertThat(forms).hasSizeGreaterThanOrEqualTo(FORMS.size());
    return forms;
  }

  private void assertNothingWasDone() {
    assertThat(failedBodies()).hasSize(2).allMatch(body -> body.contains("words"));
    assertThat(text(visitor.get("/failed"))).doesNotContain("being redriven");
    assertThat(text(visitor.get("/outbox"))).contains("words");
    assertThat(text(visitor.get("/timers"))).contains("words");
  }

  @Test
  void acceptsAFormThatAnotherReplicaServed() {
    deployment.fail("m1", "{}", "wrong");
    Response form = visitor.get("/failed/purge");
    Visitor onReplica = visitor(new ConsoleOptions(false, false));
    onReplica.headers.putAll(visitor.headers);

    assertThat(text(onReplica.submit(form, Map.of()))).contains("Purge of 1 message", "by grace");
    eventually(() -> assertThat(failedBodies()).isEmpty());
  }

  @Test
  void pagesThroughMessagesAndCauses() {
    IntStream.range(0, 60).forEach(n -> deployment.fail("m" + n, "{}", "x".repeat(n + 1)));

    for (String path : List.of("/failed", "/failed/messages")) {
      Response first = visitor.get(path);
      Response second = visitor.follow(first, path + (path.equals("/failed") ? "?skip" : "?after"));
      assertThat(
              Stream.of(first, second)
                  .flatMap(page -> Stream.of(text(page).split(" ", 0)))
                  .filter(word -> word.matches("x+")))
          .hasSize(60)
          .doesNotHaveDuplicates();
      assertThat(text(second)).contains("First page").doesNotContain("Next page");
    }
  }

  @Test
  void warnsThatASearchCouldNotDecodeEverything() {
    deployment.lacksDecoder = true;
    deployment.fail("m1", "encoded", "wrong");

    assertThat(text(visitor.search("order-1234")))
        .contains("No failed message matches", "may have missed some", "no class shop.Avro");
  }

  @Test
  void purgesOnlyTheGroupThatWasConfirmed() {
    failMany(3, "common");
    deployment.fail("other", "other", "rare");
    Response form = visitor.follow(visitor.get("/failed"), "/failed/purge?cause");
    assertThat(text(form)).contains("Purge 3 messages?", "common");
    Message later = Message.builder("orders", "later", "later").build();
    deployment.fail(later, new Reject("common"), Instant.now().minusMillis(500));

    visitor.submit(form, Map.of());

    assertThat(textOfEndedJob()).contains("Deleted 3 messages");
    assertThat(failedBodies()).containsExactlyInAnyOrder("other", "later");
  }

  @ParameterizedTest
  @ValueSource(strings = {"/failed/purge", "/failed/redrive"})
  void asksAgainIfAMessageWasStoredLateWithAnEarlierTime(String action) {
    String gone = deployment.fail("gone", "gone", "wrong");
    deployment.fail("counted", "counted", "wrong");
    Response form = visitor.get(action);
    deployment.store.failedLog().remove(List.of(gone));
    Message late = Message.builder("orders", "late", "late").build();
    deployment.fail(late, new Reject("wrong"), Instant.now().minusSeconds(60));

    visitor.submit(form, Map.of());

    assertThat(textOfEndedJob()).contains("after 0 messages", "confirm them again");
    assertThat(text(visitor.get("/failed"))).contains("2 messages").doesNotContain("redriven");
    visitor.submit(
        visitor.follow(visitor.follow(visitor.get("/jobs"), "/jobs/job"), action), Map.of());
    assertThat(textOfEndedJob()).containsPattern("(Deleted|Sent back) 2 messages");
  }

  @Test
  void warnsBeforeItPurgesAMessageThatIsBeingRedriven() {
    deployment.fail("m1", "ada", "wrong");
    visitor.submit(visitor.get("/failed/redrive"), Map.of());
    assertThat(textOfEndedJob()).contains("Sent back 1 message");

    assertThat(text(visitor.follow(visitor.search("ada"), "/failed/purge")))
        .contains("Purge 1 message?", "Being redriven: 1");
  }

  @Test
  void keepsTheTextOfASearchOutOfEveryAddress() {
    deployment.fail("m1", "for lovelace", "wrong");
    deployment.fail("m2", "for hopper", "wrong");

    Response found = visitor.search("lovelace");

    assertThat(Visitor.links(found)).noneMatch(link -> link.contains("lovelace"));
    String purge =
        Visitor.links(found).filter(link -> link.contains("/purge")).findFirst().orElseThrow();
    assertThat(text(new Visitor(consoles.get(0)).open(purge))).contains("Search again");
    Visitor onReplica = visitor(new ConsoleOptions(false, false));
    onReplica.headers.putAll(visitor.headers);
    Response form = onReplica.open(purge);
    assertThat(text(form)).contains("Purge 1 message?", "Mentions lovelace");
    visitor.submit(form, Map.of());
    assertThat(textOfEndedJob()).contains("found by a search");
    assertThat(failedBodies()).containsExactly("for hopper");
  }

  @Test
  void logsAnActionThatFailed() {
    plantEverywhere("m1", "secret");
    Response skip = visitor.follow(visitor.get("/outbox"), "/outbox/skip");
    deployment.beforeStore = failingWith(new Outage("the store is down"));
    PrintStream usual = System.err;
    ByteArrayOutputStream log = new ByteArrayOutputStream();
    System.setErr(new PrintStream(log, true, UTF_8));
    try {
      visitor.submit(skip, Map.of());
    } finally {
      System.setErr(usual);
    }

    assertThat(log.toString(UTF_8))
        .contains("grace asked to skip", "POST /outbox/skip by grace failed with 503")
        .doesNotContain("secret");
  }

  @Test
  void saysThatAnEditedMessageHasFailedAgain() {
    Response form = visitor.get("/failed/edit?key=" + deployment.fail("m1", "old", "wrong"));
    assertThat(text(visitor.submit(form, Map.of("body", "new")))).doesNotContain("failed again");

    String key = deployment.fail("m1", "new", "still wrong");

    assertThat(text(visitor.get("/failed/message?retried=1&key=" + key)))
        .contains("has failed again", "still wrong");
  }

  @Test
  void redrivesAnOldMessageOnlyWhenToldTo() {
    Message old = Message.builder("orders", "old", "{}").build();
    deployment.fail(old, new Reject("wrong"), Instant.now().minus(Mark.LIFETIME));
    Response form = visitor.get("/failed/redrive");
    assertThat(text(form)).contains("Too old to check for duplicates: 1");

    visitor.submit(form, Map.of());
    assertThat(textOfEndedJob()).contains("Sent back 0 messages", "Left out");
    visitor.submit(form, Map.of("asNew", "on"));
    assertThat(textOfEndedJob()).contains("Sent back 1 message.");
    assertThat(text(visitor.get("/failed/purge"))).contains("Nothing to purge", "being redriven");
  }

  @Test
  void runsADoubleClickOnceAndCanStopTheJob() {
    failMany(600, "wrong");
    Response form = visitor.get("/failed/redrive");
    CompletableFuture<Void> reached = new CompletableFuture<>();
    CompletableFuture<Void> released = new CompletableFuture<>();
    deployment.beforeTransport =
        () -> {
          reached.complete(null);
          released.join();
        };

    visitor.submit(form, Map.of());
    Response running = visitor.submit(form, Map.of());
    reached.join();
    assertThat(text(visitor.submit(running, Map.of()))).contains("Stopping");
    released.complete(null);

    assertThat(text(running)).contains("Running", "0 so far");
    assertThat(textOfEndedJob())
        .contains("Stopped", "Sent back 500 messages", "messages may be left", "Start again");
    assertThat(text(visitor.get("/jobs"))).containsOnlyOnce("Redrive of 600");
  }

  @Test
  void saysWhyAJobFailed() {
    failMany(2, "wrong");
    Response form = visitor.get("/failed/redrive");
    deployment.beforeTransport = failingWith(new Outage("the queue is down"));

    visitor.submit(form, Map.of());

    assertThat(textOfEndedJob()).contains("The job ended after 0 messages. The queue is down.");
    assertThat(failedBodies()).hasSize(2);
  }

  @Test
  void editsABodyWithoutChangingItsLineEnds() {
    String key = deployment.fail("m1", "\none\ntow", "wrong");
    Response form = visitor.get("/failed/edit?key=" + key);
    assertThat(form.body()).contains("&#10;\none\ntow</textarea>");

    assertThat(text(visitor.submit(form, Map.of("body", " ")))).contains("The new body is empty");
    Response edited = visitor.submit(form, Map.of("body", "\r\none\r\ntwo"));

    assertThat(failedBodies()).containsExactly("\none\ntwo");
    assertThat(text(edited)).contains("waits for its worker", "Body before it was edited", "tow");
    assertThat(text(visitor.submit(form, Map.of("body", "my second edit"))))
        .contains("has since been applied, edited or purged", "my second edit");
    String mixed = deployment.fail("m2", "one\r\ntwo\nthree", "wrong");
    assertThat(text(visitor.get("/failed/edit?key=" + mixed)))
        .contains("a browser would change it");
  }

  @Test
  void keepsTheUsersEditWhenTheStoreIsDown() {
    Response form = visitor.get("/failed/edit?key=" + deployment.fail("m1", "old", "wrong"));
    deployment.beforeStore = failingWith(new Outage("the store is down"));

    Response refused = visitor.submit(form, Map.of("body", "my careful edit"));

    assertThat(text(refused)).contains("The store is down", "my careful edit");
    deployment.beforeStore = () -> {};
    visitor.submit(refused, Map.of("body", "my careful edit"));
    assertThat(failedBodies()).containsExactly("my careful edit");
  }

  @Test
  void indentsJsonWithoutRoundingItsNumbers() {
    String key = deployment.fail("m1", "{\"id\":12345678901234567890,\"price\":1.10}", "wrong");

    assertThat(text(visitor.get("/failed/message?key=" + key)))
        .contains("{ \"id\": 12345678901234567890, \"price\": 1.10 }");
  }

  @Test
  void skipsARecordAndCancelsATimer() {
    plantEverywhere("m1", "words");
    Response skip = visitor.follow(visitor.get("/outbox"), "/outbox/skip");
    Response cancel = visitor.follow(visitor.get("/timers"), "/timers/cancel");

    assertThat(text(visitor.submit(skip, Map.of()))).contains("has moved", "The outbox is empty");
    assertThat(text(visitor.submit(cancel, Map.of()))).contains("No timer is waiting");

    assertThat(failedBodies()).hasSize(3);
    Response skipped = visitor.get("/failed/messages?worker=%28outbox%29");
    assertThat(text(visitor.follow(skipped, "/failed/message?")))
        .contains("Redrive")
        .doesNotContain("Edit");
    assertThat(text(visitor.submit(skip, Map.of()))).contains("This record no longer waits");
    assertThat(text(visitor.submit(cancel, Map.of()))).contains("This timer no longer waits");
  }

  @Test
  void showsNoZeroForAStoreThatIsDownAndRecovers() {
    failMany(2, "wrong");
    deployment.orders.send("a", "b", "c");
    deployment.beforeStore = failingWith(new Outage("the store is down"));

    eventuallyShows("/", "the store is down", "Failed ?", "? failed", "Outbox lag ?", "3 waiting");
    for (String path : List.of("/failed", "/outbox", "/timers")) {
      assertThat(visitor.get(path).status()).isEqualTo(503);
      assertThat(visitor.get(path).body()).contains("data-live=\"WHILE_VISIBLE\"");
    }
    deployment.beforeStore = () -> {};
    eventuallyShows("/", "2 failed");
  }

  @Test
  void showsProgressUntilASlowPageIsReady() {
    failMany(2, "wrong");
    CompletableFuture<Void> answered = new CompletableFuture<>();
    deployment.beforeStore = answered::join;

    assertThat(text(visitor.get("/failed"))).contains("Still looking");
    answered.complete(null);
    eventuallyShows("/failed", "2 messages of 1 cause");
  }

  @Test
  void dropsASlowPageThatAnActionHasOutdated() {
    PageLoads loads = new PageLoads(0);
    Request request =
        new Request(
            "GET", "", "/failed", Map.of(), Map.of(), null, Map.of(), "multipart/form-data");
    CompletableFuture<View> before = new CompletableFuture<>();
    assertThat(loads.load(request, progress -> before.join()).status()).isEqualTo(202);

    loads.forget();
    before.complete(new View("note", "before", ""));

    View after = new View("note", "after", "");
    View shown;
    do {
      shown = loads.load(request, progress -> after);
    } while (shown.status() == 202);
    assertThat(shown).isEqualTo(after);
  }

  @Test
  void usesTheSameThreadsForEverySample() {
    IntStream.range(0, 5).forEach(unused -> Status.of(deployment));

    assertThat(Thread.getAllStackTraces().keySet())
        .extracting(Thread::getName)
        .filteredOn(name -> name.startsWith("mailroom-probe-"))
        .isNotEmpty()
        .doesNotHaveDuplicates();
  }

  @Test
  void keepsTheTextOfAnUnforeseenErrorOffThePage() {
    deployment.beforeStore = failingWith(new IllegalStateException("secret"));

    assertThat(text(visitor.get("/failed")))
        .contains("IllegalStateException")
        .doesNotContain("secret");
  }

  @Test
  void refusesAnAddressThatMakesNoSense() {
    for (String path :
        List.of(
            "/failed?skip=-1",
            "/failed?since=soon",
            "/failed?q=plain",
            "/failed?q=00",
            "/failed/messages?after=x",
            "/failed/message",
            "/timers?after=x")) {
      assertThat(visitor.get(path).status()).as(path).isEqualTo(400);
    }
    for (String path :
        List.of("/nothing", "/templates/top.mustache", "/failed/message?key=x", "/jobs/job?id=x")) {
      assertThat(visitor.get(path).status()).as(path).isEqualTo(404);
    }
    assertThat(visitor.send("DELETE", BASE + "/failed/purge", Map.of()).status()).isEqualTo(405);
  }

  private static Runnable failingWith(RuntimeException error) {
    return () -> {
      throw error;
    };
  }
}
