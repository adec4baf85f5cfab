package dev.mailroom.chaos;

import java.util.Map;

/** The reads and writes of one message, in whichever way its worker makes them. */
interface Ledger {
  /**
   * A document that messages read and then write.
   *
   * @param turn how many messages have done so
   * @param last the number of the latest of them
   * @param bumps how many messages have incremented it without reading
   */
  record Counter(long turn, long last, long bumps) {
    static final Counter NEW = new Counter(0, 0, 0);
  }

  /** The transaction must not commit if another one takes a turn on this counter first. */
  Counter read(String target, int id) throws Exception;

  /** Sets the turn and the last message of a counter that has been read. */
  void write(String target, int id, long turn, long last) throws Exception;

  void add(String target, int id, Map<String, Long> amounts) throws Exception;
}
