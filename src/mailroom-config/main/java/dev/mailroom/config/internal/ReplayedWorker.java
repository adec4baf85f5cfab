package dev.mailroom.config.internal;

import dev.mailroom.MessageIterator;
import dev.mailroom.config.ConfigException;
import dev.mailroom.internal.Digest;
import dev.mailroom.spi.ChannelAdmin;
import dev.mailroom.spi.History;
import dev.mailroom.spi.Setting;
import dev.mailroom.spi.Source;
import dev.mailroom.spi.Transport;
import dev.mailroom.store.Remove;
import dev.mailroom.store.internal.names.NameRegistry;
import dev.mailroom.store.internal.names.Reader;
import dev.mailroom.store.spi.DocumentTransport;
import dev.mailroom.store.spi.InboxStore;
import dev.mailroom.store.spi.Target;
import dev.mailroom.worker.internal.PublishTemplate;
import dev.mailroom.worker.internal.Route;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.UnaryOperator;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.bson.BsonArray;
import org.bson.BsonDocument;
import org.bson.BsonString;
import org.bson.BsonValue;

/** A worker of a config file, as a replay uses it. */
public final class ReplayedWorker {
  private static final Map<String, String> LOOKUPS =
      Map.of("$lookup", "from", "$graphLookup", "from", "$unionWith", "coll");

  /** What gives another result on each run. */
  private static final Pattern VOLATILE =
      Pattern.compile("\\$\\$(NOW|CLUSTER_TIME)|\\$(rand|sample|sampleRate)");

  private final Wiring wiring;
  private final WorkerConfig worker;

  /**
   * One subscription that has a history.
   *
   * @param start the time before which the channel skipped the topic's messages
   */
  public record Input(String topic, String channel, History history, Instant start) {}

  /** Throws {@link ConfigException} if running the worker's history again could do harm. */
  public ReplayedWorker(Wiring wiring, String name, boolean publishes) {
    this.wiring = wiring;
    this.worker = wiring.config().worker(name);
    if (worker.code().isPresent()) {
      throw refusal(
          worker.code().get().name(),
          "its class %s may increment a field, change what it has read or call a service, and that would happen twice; only routes can be replayed"
              .formatted(worker.code().get().name().text()));
    }
    for (RouteConfig route : worker.routes()) {
      Optional<String> harm =
          harmOf(route).or(() -> publishes ? harmOfPublishing(route) : Optional.empty());
      if (harm.isPresent()) {
        int number = worker.routes().indexOf(route) + 1;
        throw refusal(route.setting(), "route " + number + " " + harm.get());
      }
    }
    if (targets().isEmpty() && !publishes) {
      throw refusal(
          worker.section().whole(),
          "its routes only publish; pass --publish to publish its history again");
    }
  }

  private Optional<String> harmOf(RouteConfig route) {
    Optional<String> varying =
        route.plan().stages().stream()
            .flatMap(ReplayedWorker::wordsOf)
            .filter(VOLATILE.asMatchPredicate())
            .findFirst();
    if (varying.isPresent() && route.target() != null) {
      return Optional.of(
          "uses %s, so it would replace right values with new ones; replay with a copy of the config that leaves that out, and pass --unwritten keep"
              .formatted(varying.get()));
    }
    for (Target target : targets()) {
      String name = target.name();
      if (route.plan().stages().stream().anyMatch(stage -> looksUp(stage, name))) {
        return Optional.of(
            "looks up \"%s\", which the worker writes, so an event would build on its own earlier result"
                .formatted(name));
      }
      if (name.equals(route.target()) && !target.docIdFields().equals(route.docIdFields())) {
        return Optional.of(
            "finds the documents of \"%s\" by another docIdField than a later route, and which document had which key at the time is not known"
                .formatted(name));
      }
    }
    return worker.from().stream()
        .flatMap(from -> from.topic().definition().collection().stream())
        .filter(source -> source.isInStore() && source.name().equals(route.target()))
        .findFirst()
        .map(
            source ->
                "writes to the collection that the worker reads, so each repair would be a new event");
  }

  private Optional<String> harmOfPublishing(RouteConfig route) {
    PublishTemplate how = route.publishing();
    if (how.cancels() || how.setsTimer()) {
      return Optional.of(
          "sets or cancels timers, so timers that have fired would fire again, and newer ones could be lost; leave out --publish");
    }
    return Optional.ofNullable(route.publish())
        .filter(worker.topicNames()::contains)
        .map(
            topic ->
                "publishes to \"%s\", which the worker reads, so its history would be there twice; leave out --publish"
                    .formatted(topic));
  }

  /** Returns all names and strings in a stage. */
  private static Stream<String> wordsOf(BsonValue value) {
    if (value instanceof BsonDocument document) {
      return Stream.concat(
          document.keySet().stream(), document.values().stream().flatMap(ReplayedWorker::wordsOf));
    }
    if (value instanceof BsonArray array) {
      return array.stream().flatMap(ReplayedWorker::wordsOf);
    }
    return value instanceof BsonString text ? Stream.of(text.getValue()) : Stream.empty();
  }

  /** Returns whether a stage, or one inside it, reads this collection. */
  private static boolean looksUp(BsonValue value, String collection) {
    if (value instanceof BsonArray array) {
      return array.stream().anyMatch(element -> looksUp(element, collection));
    }
    if (!(value instanceof BsonDocument document)) {
      return false;
    }
    for (Map.Entry<String, String> lookup : LOOKUPS.entrySet()) {
      BsonValue options = document.get(lookup.getKey());
      BsonValue from =
          options instanceof BsonDocument named ? named.get(lookup.getValue()) : options;
      if (new BsonString(collection).equals(from)) {
        return true;
      }
    }
    return document.values().stream().anyMatch(inner -> looksUp(inner, collection));
  }

  public String name() {
    return worker.name();
  }

  public List<Target> targets() {
    return worker.targets().distinct().toList();
  }

  public boolean reads(String topic) {
    return worker.topicNames().contains(topic);
  }

  public boolean hasIdField() {
    return worker.section().optional("idField").isPresent();
  }

  public boolean publishes() {
    return !worker.publishes().isEmpty();
  }

  /** Returns text that changes when the routes do. */
  public String fingerprint() {
    return Digest.of(
        worker.routes().stream()
            .map(route -> route.describe() + route.versionField() + route.plan().stages())
            .toArray(String[]::new));
  }

  public SharedTargets sharedTargets() {
    return new SharedTargets(wiring, name());
  }

  /** Returns the subscriptions that have a history, or throws if none has or one is unusable. */
  public List<Input> inputs() {
    wiring.verifyStore();
    List<Input> inputs = new ArrayList<>();
    for (WorkerConfig.From from : worker.from()) {
      String topic = from.topic().name();
      Transport transport = wiring.transport(topic);
      Source source = transport.source(topic, from.channel());
      if (source.history().isEmpty()) {
        continue;
      }
      if (transport
          .unwrap(DocumentTransport.class)
          .filter(one -> one.remove() == Remove.ALL)
          .isPresent()) {
        throw refusal(
            from.setting(), "\"" + topic + "\" has remove: all, so its applied events are gone");
      }
      if (source.channelAdmin().filter(ChannelAdmin::exists).isEmpty()) {
        throw refusal(
            from.setting(),
            "its channel \"%s\" has never read \"%s\"; name the channel that wrote the wrong values"
                .formatted(from.channel(), topic));
      }
      inputs.add(new Input(topic, from.channel(), source.history().get(), startOf(from)));
    }
    if (inputs.isEmpty()) {
      throw refusal(
          worker.from().get(0).setting(),
          "a queue keeps no message that was applied; only a collection or a Redis stream has a history");
    }
    return inputs;
  }

  /** Returns when a channel that skipped the history began, under the first name of its topic. */
  private Instant startOf(WorkerConfig.From from) {
    NameRegistry names = NameRegistry.of(wiring.store());
    Reader own = names.reader(from.channel(), from.topic().name()).orElse(null);
    if (own == null || !from.topic().startsNow(from.channel())) {
      return Instant.MIN;
    }
    return Instant.ofEpochMilli(
        names.readers().stream()
            .filter(reader -> reader.marks().equals(own.marks()))
            .mapToLong(Reader::since)
            .reduce(own.since(), Math::min));
  }

  /** Returns the topic's decoders, its schema check and the routes, committing to this store. */
  public MessageIterator iterator(Input input, InboxStore sink, boolean publishes) {
    UnaryOperator<Route> adjustment =
        publishes ? UnaryOperator.identity() : Route::withoutPublishing;
    return worker
        .open(wiring.store(), wiring.pipelineServer(), adjustment)
        .iterator(wiring.openToRead(wiring.config().topic(input.topic)), input.channel, sink);
  }

  private RuntimeException refusal(Setting where, String cause) {
    return where.error("the worker \"" + name() + "\" cannot be replayed: " + cause);
  }
}
