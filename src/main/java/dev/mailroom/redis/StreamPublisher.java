package dev.mailroom.redis;

import dev.mailroom.Address;
import dev.mailroom.Publisher;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import redis.clients.jedis.AbstractPipeline;
import redis.clients.jedis.Response;
import redis.clients.jedis.StreamEntryID;
import redis.clients.jedis.UnifiedJedis;
import redis.clients.jedis.exceptions.JedisException;

/** Adds entries to a stream. The body is the first field, and each attribute another. */
record StreamPublisher(UnifiedJedis client, Address address) implements Publisher {
  static final String PAYLOAD = "payload";
  private static final int IN_ONE_REQUEST = 500;

  @Override
  public List<Address> addresses() {
    return List.of(address);
  }

  @Override
  public Optional<String> objection(Outgoing message) {
    return message.attributes().containsKey(PAYLOAD)
        ? Optional.of("an attribute cannot be named " + PAYLOAD)
        : Optional.empty();
  }

  @Override
  public Receipt publish(List<Outgoing> messages) {
    List<Outgoing> accepted = new ArrayList<>();
    try {
      while (accepted.size() < messages.size()) {
        List<Outgoing> batch =
            messages.subList(
                accepted.size(), Math.min(messages.size(), accepted.size() + IN_ONE_REQUEST));
        List<Response<StreamEntryID>> answers = send(batch);
        for (int i = 0; i < batch.size(); i++) {
          answers.get(i).get();
          accepted.add(batch.get(i));
        }
      }
      return new Receipt(accepted, null);
    } catch (JedisException e) {
      return new Receipt(accepted, RedisErrors.describe(address.name(), e));
    }
  }

  private List<Response<StreamEntryID>> send(List<Outgoing> batch) {
    try (AbstractPipeline pipeline = client.pipelined()) {
      List<Response<StreamEntryID>> answers = new ArrayList<>();
      for (Outgoing message : batch) {
        Map<String, String> fields = new LinkedHashMap<>(Map.of(PAYLOAD, message.body()));
        fields.putAll(message.attributes());
        answers.add(pipeline.xadd(address.name(), StreamEntryID.NEW_ENTRY, fields));
      }
      pipeline.sync();
      return answers;
    }
  }
}
