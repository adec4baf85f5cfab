package dev.mailroom.redis.internal;

import static dev.mailroom.redis.internal.StreamEntries.text;

import dev.mailroom.Message;
import dev.mailroom.spi.History;
import dev.mailroom.spi.History.Entry;
import dev.mailroom.spi.History.State;
import java.util.List;
import java.util.function.Consumer;
import redis.clients.jedis.StreamEntryID;

/** The entries of a stream as one group sees them. An entry's id is its position for good. */
record StreamHistory(ConsumerGroup group, StreamEntries entries) implements History {
  @Override
  public void read(Consumer<Entry> reader) {
    List<?> extent = (List<?>) group.run(LuaScripts.EXTENT, List.of());
    String end = text(extent.get(0));
    boolean isTrimmed = (Long) extent.get(1) > 0;
    String from = "-";
    List<?> page;
    do {
      List<?> reply = (List<?>) group.run(LuaScripts.PAGE, List.of(from, end));
      StreamEntryID delivered = new StreamEntryID(text(reply.get(0)));
      page = (List<?>) reply.get(1);
      for (Object row : page) {
        List<?> parts = (List<?>) row;
        String id = text(parts.get(0));
        State state = parts.get(2).equals(1L) ? State.UNACKNOWLEDGED : State.ACKNOWLEDGED;
        Message message = entries.toDelivery(id, 1, (List<?>) parts.get(1)).message();
        boolean isUnread = new StreamEntryID(id).compareTo(delivered) > 0;
        reader.accept(new Entry(message, isUnread ? State.WAITING : state, null, false, isTrimmed));
        from = "(" + id;
      }
    } while (!page.isEmpty());
  }
}
