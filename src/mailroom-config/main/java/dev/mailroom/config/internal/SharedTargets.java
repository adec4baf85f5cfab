package dev.mailroom.config.internal;

import dev.mailroom.spi.Address;
import dev.mailroom.spi.ChannelAdmin;
import dev.mailroom.spi.Origin;
import dev.mailroom.spi.Source;
import dev.mailroom.store.internal.names.NameRegistry;
import dev.mailroom.store.internal.names.Reader;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** Finds who else may write a worker's targets, in its config file and in the store's names. */
public final class SharedTargets {
  private final WorkerConfig worker;
  private final Wiring wiring;
  private final List<Reader> readers;

  /**
   * Another writer of a target.
   *
   * @param isCertain false if its targets are not known, as for Java code
   * @param hasHistory whether it reads a collection or a stream
   * @param sharesSource whether it reads one that this worker reads too
   */
  public record Writer(String name, boolean isCertain, boolean hasHistory, boolean sharesSource) {}

  public SharedTargets(Wiring wiring, String worker) {
    this.wiring = wiring;
    this.worker = wiring.config().worker(worker);
    this.readers =
        NameRegistry.of(wiring.store()).readers().stream().filter(Reader::isUsed).toList();
  }

  /** Returns the other workers, and this worker's queues, whose messages no replay sees. */
  public List<Writer> otherWritersOf(String target) {
    StoreConfig store = wiring.config().store;
    List<Writer> writers = new ArrayList<>();
    List<Reader> unlisted = new ArrayList<>(readers);
    for (WorkerConfig other : wiring.config().workers()) {
      boolean isCertain =
          other.targetNames().stream().anyMatch(name -> store.shareDocuments(target, name));
      for (WorkerConfig.From from : other.from()) {
        Source source = sourceOf(from);
        List<Origin> origins = source.origin().stream().toList();
        readers.stream()
            .filter(reader -> reader.isNamed(from.channel(), from.topic().name()))
            .forEach(listed -> unlisted.removeIf(reader -> reader.marks().equals(listed.marks())));
        if (other.name().equals(worker.name())) {
          if (source.history().isEmpty()) {
            writers.add(writer("the topic \"" + from.topic().name() + "\"", true, origins));
          }
        } else if (isCertain || other.code().isPresent()) {
          writers.add(writer("the worker \"" + other.name() + "\"", isCertain, origins));
        }
      }
    }
    for (Reader reader : unlisted) {
      boolean isCertain = reader.docIdFields().containsKey(target);
      if (isCertain || reader.docIdFields().isEmpty() || store.tableOf(target).isPresent()) {
        writers.add(
            writer("the channel \"" + reader.channel() + "\"", isCertain, reader.origins()));
      }
    }
    return writers;
  }

  /**
   * Returns a target that was already written from this collection, if the source is a channel that
   * is about to read the collection's history for the first time.
   */
  public Optional<String> alreadyWrittenFrom(Source source) {
    Origin origin = source.origin().orElse(null);
    WorkerConfig.From from =
        worker.from().stream()
            .filter(one -> one.topic().name().equals(source.name()))
            .findFirst()
            .orElseThrow();
    if (origin == null
        || from.topic().definition().collection().isEmpty()
        || from.topic().startsNow(from.channel())
        || source.channelAdmin().map(ChannelAdmin::exists).orElse(true)) {
      return Optional.empty();
    }
    return worker.targetNames().stream()
        .filter(
            target ->
                readers.stream()
                    .filter(reader -> reader.docIdFields().containsKey(target))
                    .flatMap(reader -> reader.origins().stream())
                    .anyMatch(earlier -> earlier.address().hasNameOf(origin.address())))
        .findFirst();
  }

  private Writer writer(String name, boolean isCertain, List<Origin> origins) {
    List<Address> histories =
        origins.stream().filter(origin -> origin.channel() != null).map(Origin::address).toList();
    boolean sharesSource =
        worker.from().stream()
            .flatMap(from -> sourceOf(from).origin().stream())
            .anyMatch(own -> histories.stream().anyMatch(own.address()::hasNameOf));
    return new Writer(name, isCertain, !histories.isEmpty(), sharesSource);
  }

  private Source sourceOf(WorkerConfig.From from) {
    return wiring.transport(from.topic().name()).source(from.topic().name(), from.channel());
  }
}
