package dev.mailroom.store.spi;

import dev.mailroom.spi.Section;
import dev.mailroom.spi.Setting;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * A kind of store that a config file can name, such as {@code mongodb}. List your class in {@code
 * META-INF/services}, under this interface's name, and give it a public constructor without
 * parameters.
 */
public interface StoreKind {
  /** The keys of {@code store} that can hold its address. The first is the kind's name. */
  List<String> addressKeys();

  /** The other keys of {@code store} that it takes. */
  default List<String> optionKeys() {
    return List.of();
  }

  /**
   * Reads and checks its options. It must not ask any server, or read the address: a file may list
   * several kinds, and let variables choose among them.
   *
   * @param targets the entries of {@code store.targets}, each with a {@code key} and perhaps a
   *     {@code table}
   */
  Definition read(Section store, Map<String, Section> targets);

  /** The store of a config file, if this kind is chosen. */
  interface Definition {
    /** Checks the address, and words it for people, without its credentials. */
    String describe(Setting address);

    InboxStore open(Setting address);

    /** As {@link InboxStore#usefulConcurrency}, before the store is open. */
    int usefulConcurrency();

    /** Whether the store runs the pipelines that the JVM cannot. */
    default boolean runsPipelines() {
      return false;
    }

    /**
     * Whether {@link #open} makes no connection and no id, so that a SnapStart snapshot can hold
     * it.
     */
    default boolean opensWithoutConnecting() {
      return false;
    }

    /** The collection that holds its failed messages, if that could be mistaken for a target. */
    default Optional<String> failedCollection() {
      return Optional.empty();
    }
  }
}
