package dev.mailroom.replay.internal;

import static java.nio.file.StandardOpenOption.DELETE_ON_CLOSE;
import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.WRITE;

import dev.mailroom.Outage;
import dev.mailroom.internal.Digest;
import dev.mailroom.internal.Text;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.stream.Stream;

/**
 * Lists of values by key, in temporary files, so that a history of any length needs no more memory.
 * One file is a hash table, and the other holds the values as linked lists. On Unix the files have
 * no name once they are open, so not even a kill leaves them behind. It is thread-safe.
 */
final class DiskMultimap implements AutoCloseable {
  /** A slot is the key's digest, and the offsets of its first and last value. */
  private static final int SLOT = 32;

  private static final int FIRST = 16;
  private static final int LAST = 24;

  /** A value starts with the offset of the next one, and its own length. */
  private static final int HEADER = 12;

  /** No value has this offset. */
  private static final long NONE = 0;

  private static final int FIRST_SLOTS = 1024;

  private final FileChannel values = newFile();
  private FileChannel table = newFile();
  private long slots = FIRST_SLOTS;
  private long keys;
  private long end = 1;

  /** Appends a value, and returns whether it is the key's first. */
  synchronized boolean add(String key, byte[] value) {
    ByteBuffer slot = ByteBuffer.allocate(SLOT).put(0, HexFormat.of().parseHex(Digest.of(key)));
    long place = find(slot);
    boolean isNew = slot.getLong(FIRST) == NONE;
    write(
        values,
        end,
        ByteBuffer.allocate(HEADER + value.length).putLong(NONE).putInt(value.length).put(value));
    if (isNew) {
      slot.putLong(FIRST, end);
    } else {
      write(values, slot.getLong(LAST), ByteBuffer.allocate(Long.BYTES).putLong(end));
    }
    write(table, place, slot.putLong(LAST, end));
    end += HEADER + value.length;
    if (isNew && ++keys > slots / 2) {
      grow();
    }
    return isNew;
  }

  /** Uses the key as a member of a set, and returns whether it is new. */
  synchronized boolean add(String key) {
    return !contains(key) && add(key, new byte[0]);
  }

  boolean contains(String key) {
    return first(key) != NONE;
  }

  /** Returns the key's values in the order of adding. Each is read only when it is needed. */
  Stream<byte[]> get(String key) {
    return Stream.iterate(first(key), at -> at != NONE, at -> read(values, at, HEADER).getLong(0))
        .map(at -> read(values, at + HEADER, read(values, at, HEADER).getInt(Long.BYTES)).array());
  }

  private synchronized long first(String key) {
    ByteBuffer slot = ByteBuffer.allocate(SLOT).put(0, HexFormat.of().parseHex(Digest.of(key)));
    find(slot);
    return slot.getLong(FIRST);
  }

  /** Returns the place for the slot's digest, and fills the slot if the table has that digest. */
  private long find(ByteBuffer slot) {
    // The leading bits choose the place, so growing the table writes it from front to back.
    long index = slot.getLong(0) >>> Long.numberOfLeadingZeros(slots - 1);
    for (; ; index = (index + 1) % slots) {
      ByteBuffer stored = read(table, index * SLOT, SLOT);
      if (stored.getLong(FIRST) == NONE) {
        return index * SLOT;
      }
      if (stored.slice(0, FIRST).equals(slot.slice(0, FIRST))) {
        slot.put(0, stored, 0, SLOT);
        return index * SLOT;
      }
    }
  }

  private void grow() {
    long oldBytes = slots * SLOT;
    try (FileChannel old = table) {
      table = newFile();
      slots *= 2;
      for (long at = 0; at < oldBytes; at += FIRST_SLOTS * SLOT) {
        byte[] page = read(old, at, FIRST_SLOTS * SLOT).array();
        for (int from = 0; from < page.length; from += SLOT) {
          ByteBuffer slot = ByteBuffer.wrap(Arrays.copyOfRange(page, from, from + SLOT));
          if (slot.getLong(FIRST) != NONE) {
            write(table, find(slot), slot);
          }
        }
      }
    } catch (IOException e) {
      throw unusable(e);
    }
  }

  /** What lies beyond the end of the file reads as zeros. */
  private static ByteBuffer read(FileChannel file, long at, int length) {
    ByteBuffer bytes = ByteBuffer.allocate(length);
    try {
      int count = 0;
      while (bytes.hasRemaining() && count >= 0) {
        count = file.read(bytes, at + bytes.position());
      }
      return bytes.clear();
    } catch (IOException e) {
      throw unusable(e);
    }
  }

  private static void write(FileChannel file, long at, ByteBuffer whole) {
    ByteBuffer bytes = whole.duplicate().clear();
    try {
      while (bytes.hasRemaining()) {
        file.write(bytes, at + bytes.position());
      }
    } catch (IOException e) {
      throw unusable(e);
    }
  }

  private static FileChannel newFile() {
    try {
      return FileChannel.open(
          Files.createTempFile("mailroom-replay", null), READ, WRITE, DELETE_ON_CLOSE);
    } catch (IOException e) {
      throw unusable(e);
    }
  }

  private static Outage unusable(IOException cause) {
    return new Outage(
        "the replay cannot keep its temporary files in %s (%s); make room, or name another folder with -Djava.io.tmpdir"
            .formatted(System.getProperty("java.io.tmpdir"), Text.oneLine(cause.toString())),
        cause);
  }

  @Override
  public synchronized void close() {
    try {
      values.close();
      table.close();
    } catch (IOException e) {
      throw unusable(e);
    }
  }
}
