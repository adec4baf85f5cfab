package dev.mailroom.replay;

import static dev.mailroom.testing.Eventually.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.mailroom.Message;
import dev.mailroom.MessageIterator;
import dev.mailroom.config.internal.Config;
import dev.mailroom.config.internal.Wiring;
import dev.mailroom.replay.internal.Replay;
import dev.mailroom.replay.internal.ReplayOptions;
import dev.mailroom.replay.internal.ReplayOptions.OutsideChanges;
import dev.mailroom.replay.internal.ReplayOptions.Unwritten;
import dev.mailroom.replay.internal.Report;
import dev.mailroom.replay.internal.Report.Count;
import dev.mailroom.spi.Source;
import dev.mailroom.store.internal.merge.Bookkeeping;
import dev.mailroom.store.spi.DocumentStore;
import dev.mailroom.store.spi.Target;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.Proxy;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.bson.BsonDocument;

/** A config whose worker {@code w} reads the topic {@code events}, and whose routes can change. */
final class Service {
  /** Settles every doubt in favour of today's routes. */
  static final ReplayOptions REBUILDING =
      new ReplayOptions(
          Instant.EPOCH, "", false, Unwritten.REMOVE, OutsideChanges.OVERWRITE, false);

  private final Path folder;
  private final Supplier<DocumentStore> stores;
  String store = "{dynamodb: unused}";
  String topics;
  String worker = "";
  String otherWorkers = "";
  private String routes = "";

  /** Each use of the config takes a store from the supplier, and closes it. */
  Service(Path folder, Supplier<DocumentStore> stores, String topics) {
    this.folder = folder;
    this.stores = stores;
    this.topics = topics;
  }

  Service routes(String... all) {
    routes = String.join(", ", all);
    return this;
  }

  Path write() {
    String yaml = "store: %s\ntopics: {%s}\nworkers: {w: {from: events, %s routes: [%s]}, %s}\n";
    try {
      Path file = Files.createTempFile(folder, "mailroom", ".yaml");
      return Files.writeString(file, yaml.formatted(store, topics, worker, routes, otherWorkers));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  Wiring open() {
    return Wiring.of(Config.read(write(), Map.of())).useStore(stores.get());
  }

  /** Has the worker {@code w} take so many messages, as its loop would. */
  void work(int count) {
    work("w", count, true);
  }

  void work(String name, int count, boolean acknowledges) {
    try (Wiring wiring = open();
        Source source = wiring.transport("events").source("events", name)) {
      wiring.claimNames();
      MessageIterator iterator = wiring.iterator(name);
      AtomicInteger left = new AtomicInteger(count);
      eventually(
          () -> {
            List<Source.Delivery> taken = source.receive(left.get());
            for (Source.Delivery one : taken) {
              handle(
                  iterator,
                  one.message().toBuilder().origin(source.origin().orElseThrow()).build());
            }
            if (acknowledges && !taken.isEmpty()) {
              source.acknowledge(taken.stream().map(Source.Delivery::handle).toList());
            }
            assertThat(left.addAndGet(-taken.size())).isZero();
          });
    }
  }

  /** Hands the worker a ticket for a failed message, as its loop would. */
  void redrive(String key) {
    try (Wiring wiring = open();
        Source source = wiring.transport("events").source("events", "w")) {
      handle(
          wiring.iterator("w"),
          Message.builder("events", "ticket", "{}")
              .attributes(Map.of(Message.REDRIVE, key))
              .origin(source.origin().orElseThrow())
              .build());
    }
  }

  private static void handle(MessageIterator iterator, Message message) {
    try {
      iterator.handle(message);
    } catch (Exception failure) {
      iterator.deadLetterSink().orElseThrow().accept(message, failure, 1);
    }
  }

  Report replay() {
    return replay(ReplayOptions.DEFAULTS);
  }

  Report replay(ReplayOptions options) {
    return with(options, Replay::apply);
  }

  /** Replays, and runs the action between each plan for a document and its commit. */
  Report replayWithBeforeCommits(Runnable action) {
    DocumentStore real = stores.get();
    InvocationHandler handler =
        (proxy, method, arguments) -> {
          if (method.getName().equals("commit")) {
            action.run();
          }
          return method.invoke(real, arguments);
        };
    DocumentStore watched =
        (DocumentStore)
            Proxy.newProxyInstance(
                getClass().getClassLoader(), new Class<?>[] {DocumentStore.class}, handler);
    try (Wiring wiring = Wiring.of(Config.read(write(), Map.of())).useStore(watched);
        Replay replay = new Replay(wiring, "w", ReplayOptions.DEFAULTS, step -> () -> {})) {
      replay.read();
      return replay.apply();
    }
  }

  /** Reads the history, and passes the replay on. */
  <T> T with(ReplayOptions options, Function<Replay, T> rest) {
    try (Wiring wiring = open();
        Replay replay = new Replay(wiring, "w", options, step -> () -> {})) {
      replay.read();
      return rest.apply(replay);
    }
  }

  static ReplayOptions unwritten(Unwritten choice) {
    return new ReplayOptions(Instant.EPOCH, "", false, choice, null, false);
  }

  static ReplayOptions outsideChanges(OutsideChanges choice) {
    return new ReplayOptions(Instant.EPOCH, "", false, null, choice, false);
  }

  /** Returns the changed, unchanged and failed. */
  static List<Long> counts(Report report) {
    return Stream.of(Count.CHANGED, Count.UNCHANGED, Count.FAILED).map(report::get).toList();
  }

  static void assertCounts(Report report, long changed, long unchanged, long failed) {
    assertThat(counts(report))
        .as("%s", report.failures())
        .containsExactly(changed, unchanged, failed);
  }

  /** Checks all documents of the target {@code t}, which routes find by {@code k}. */
  void assertHolds(String... expected) {
    assertThat(documents())
        .containsExactlyInAnyOrderElementsOf(Stream.of(expected).map(BsonDocument::parse).toList());
  }

  List<BsonDocument> documents() {
    List<BsonDocument> found = new ArrayList<>();
    try (DocumentStore open = stores.get()) {
      open.scan(new Target("t", "k"), (key, document) -> found.add(Bookkeeping.without(document)));
    }
    found.forEach(document -> document.remove("_id"));
    return found;
  }

  /** Returns a route that writes this projection of each event to {@code t}. */
  static String projecting(String fields) {
    return "{target: t, docIdField: k, pipeline: [{$project: {k: 1, " + fields + "}}]}";
  }
}
