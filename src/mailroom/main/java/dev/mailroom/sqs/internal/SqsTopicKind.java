package dev.mailroom.sqs.internal;

import dev.mailroom.Publisher;
import dev.mailroom.Queues;
import dev.mailroom.internal.aws.SendRules;
import dev.mailroom.spi.Address;
import dev.mailroom.spi.Section;
import dev.mailroom.spi.Setting;
import dev.mailroom.spi.TopicContext;
import dev.mailroom.spi.TopicDefinition;
import dev.mailroom.spi.TopicKind;
import dev.mailroom.spi.Transport;
import dev.mailroom.sqs.SqsConfig;
import dev.mailroom.sqs.SqsTransport;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/** The topics on SQS in a config file. */
public final class SqsTopicKind implements TopicKind {
  @Override
  public List<String> keys() {
    return List.of(
        "sqs",
        "region",
        "apiVersion",
        "visibilityTimeout",
        "waitTime",
        "requestTimeout",
        "maxMessages",
        "attributeNames");
  }

  @Override
  public Definition read(String name, Section section) {
    Definition topic = new Definition(name, section, section.required("sqs").queues());
    topic.queues.all().forEach(topic::builder);
    return topic;
  }

  /** One queue, or a queue for each channel. */
  public record Definition(String name, Section section, Queues<Setting> queues)
      implements TopicDefinition {
    private SqsConfig.Builder builder(Setting queue) {
      SqsConfig.Builder sqs = queue.checked(() -> SqsConfig.forQueue(queue.text()).topic(name));
      section.read("region", sqs, value -> sqs.region(value.text()));
      section.read("apiVersion", sqs, value -> sqs.apiVersion(value.text()));
      section.read("visibilityTimeout", sqs, value -> sqs.visibilityTimeout(value.duration()));
      section.read("waitTime", sqs, value -> sqs.waitTime(value.duration()));
      section.read("requestTimeout", sqs, value -> sqs.requestTimeout(value.duration()));
      section.read("maxMessages", sqs, value -> sqs.maxMessages(value.integer()));
      section.read(
          "attributeNames",
          sqs,
          value -> sqs.attributeNames(value.list().stream().map(Setting::text).toList()));
      return sqs;
    }

    public Queues<SqsConfig> configs(TopicContext context) {
      return queues.map(queue -> context.adjusted(SqsConfig.Builder.class, builder(queue)).build());
    }

    @Override
    public String describe() {
      return "sqs " + String.join(", ", bareNames());
    }

    @Override
    public List<String> bareNames() {
      return queues.all().stream().map(queue -> builder(queue).build().queueName()).toList();
    }

    @Override
    public Set<String> queueChannels() {
      return queues.byChannel().keySet();
    }

    @Override
    public Optional<Queues<Address>> sqsQueues() {
      return Optional.of(queues.map(queue -> builder(queue).build().address()));
    }

    @Override
    public String queueOf(String channel) {
      Setting queue = queues.of(channel);
      return "sqs " + queue.text() + " " + builder(queue).build().region();
    }

    @Override
    public Optional<String> objection(Publisher.Outgoing message) {
      return SendRules.SQS.objection(message);
    }

    @Override
    public Transport open(TopicContext context) {
      return SqsTransport.of(configs(context));
    }

    @Override
    public Optional<Transport> openLocally(TopicContext context) {
      return Optional.of(
          context.hasLocalSqs()
              ? open(context)
              : new DroppingTransport(SendRules.SQS, section.whole()));
    }

    @Override
    public boolean opensWithoutConnecting() {
      return true;
    }
  }
}
