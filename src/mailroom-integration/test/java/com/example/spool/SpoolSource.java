package com.example.spool;

import dev.mailroom.Outage;
import dev.mailroom.Publisher.Outgoing;
import dev.mailroom.spi.Origin;
import dev.mailroom.spi.Source;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * Reads a spool's folder. The handle of a delivery is the name of its file. The next receive
 * renames the file, which makes the earlier handle stale.
 */
record SpoolSource(String name, Spool spool) implements Source {
  @Override
  public SourceLimits limits() {
    return SourceLimits.of(10, 1, spool.lease());
  }

  @Override
  public Optional<Origin> origin() {
    return Optional.of(new Origin(spool.addresses().get(0), null));
  }

  @Override
  public List<Delivery> receive(int max) {
    List<Delivery> deliveries = new ArrayList<>();
    for (MessageFile file : files()) {
      if (deliveries.size() < max && !file.isHidden()) {
        take(file).ifPresent(deliveries::add);
      }
    }
    return deliveries;
  }

  private Optional<Delivery> take(MessageFile file) {
    try {
      MessageFile taken = file.take(spool.lease());
      return Optional.of(new Delivery(taken.id(), taken.name(), taken.read(name)));
    } catch (NoSuchFileException anotherReaderWasFirst) {
      return Optional.empty();
    } catch (IOException e) {
      throw new Outage("cannot read " + file.path(), e);
    }
  }

  @Override
  public List<Result> acknowledge(List<String> handles) {
    return handles.stream()
        .map(handle -> settle(handle, file -> Files.delete(file.path())))
        .toList();
  }

  @Override
  public List<Result> extend(List<Hold> holds) {
    return holds.stream()
        .map(hold -> settle(hold.handle(), file -> file.hideFor(hold.duration())))
        .toList();
  }

  @Override
  public List<Result> release(List<Hold> holds) {
    return extend(holds);
  }

  @Override
  public void redrive(List<Outgoing> tickets) {
    spool.publish(tickets).orThrow();
  }

  @Override
  public Depth depth() {
    List<MessageFile> files = files();
    long hidden = files.stream().filter(MessageFile::isHidden).count();
    return new Depth(files.size() - hidden, hidden);
  }

  private List<MessageFile> files() {
    try (Stream<Path> paths = Files.list(spool.folder())) {
      return paths.filter(path -> path.toString().endsWith(".json")).map(MessageFile::new).toList();
    } catch (IOException e) {
      throw new Outage("cannot list " + spool.folder() + "; check that the folder exists", e);
    }
  }

  private interface FileChange {
    void applyTo(MessageFile file) throws IOException;
  }

  private Result settle(String handle, FileChange change) {
    try {
      change.applyTo(new MessageFile(spool.folder().resolve(handle)));
      return Result.DONE;
    } catch (NoSuchFileException e) {
      return Result.STALE;
    } catch (IOException e) {
      return Result.TRY_AGAIN;
    }
  }
}
