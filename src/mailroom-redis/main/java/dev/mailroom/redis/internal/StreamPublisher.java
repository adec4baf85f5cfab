package dev.mailroom.redis.internal;

import static redis.clients.jedis.StreamEntryID.NEW_ENTRY;

import dev.mailroom.Outage;
import dev.mailroom.Publisher;
import dev.mailroom.internal.Text;
import dev.mailroom.spi.Address;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import redis.clients.jedis.Response;
import redis.clients.jedis.StreamEntryID;

/** Adds entries to a stream. The body is the first field, and each attribute another. */
public final class StreamPublisher implements Publisher {
  public static final String PAYLOAD = "payload";

  private static final int IN_ONE_REQUEST = 500;

  private final RedisServer server;
  private final String stream;
  private final Replicas replicas;

  public StreamPublisher(RedisServer server, String stream) {
    this.server = server;
    this.stream = stream;
    this.replicas = new Replicas(server, stream);
  }

  @Override
  public List<Address> addresses() {
    return List.of(server.address(stream));
  }

  @Override
  public Optional<String> objection(Outgoing message) {
    return message.attributes().containsKey(PAYLOAD)
        ? Optional.of("an attribute cannot be named " + PAYLOAD)
        : Optional.empty();
  }

  @Override
  public Receipt publish(List<Outgoing> messages) {
    int sent = 0;
    try {
      while (sent < messages.size()) {
        int end = Math.min(messages.size(), sent + IN_ONE_REQUEST);
        send(messages.subList(sent, end));
        sent = end;
      }
      return new Receipt(messages, null);
    } catch (Outage e) {
      return new Receipt(messages.subList(0, sent), Text.firstLine(e));
    }
  }

  private void send(List<Outgoing> batch) {
    Replicas.State state = replicas.state();
    if (state == Replicas.State.LOST) {
      throw new Outage(RedisErrors.describe(stream, Replicas.ALL_GONE));
    }
    boolean isSafe =
        server.onOneConnection(
            stream,
            connection -> {
              List<Response<StreamEntryID>> answers = new ArrayList<>();
              batch.forEach(one -> answers.add(connection.xadd(stream, NEW_ENTRY, fields(one))));
              connection.sync();
              answers.forEach(Response::get);
              return state == Replicas.State.NONE || replicas.confirm(connection);
            });
    if (!isSafe) {
      throw new Outage(RedisErrors.describe(stream, "no replica of Redis got the entries in time"));
    }
  }

  private static Map<String, String> fields(Outgoing message) {
    Map<String, String> fields = new LinkedHashMap<>(Map.of(PAYLOAD, message.body()));
    fields.putAll(message.attributes());
    return fields;
  }
}
