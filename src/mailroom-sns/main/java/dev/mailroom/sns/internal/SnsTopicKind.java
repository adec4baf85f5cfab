package dev.mailroom.sns.internal;

import dev.mailroom.Publisher;
import dev.mailroom.Queues;
import dev.mailroom.internal.aws.SendRules;
import dev.mailroom.sns.SnsTopic;
import dev.mailroom.spi.Address;
import dev.mailroom.spi.Section;
import dev.mailroom.spi.Setting;
import dev.mailroom.spi.Source;
import dev.mailroom.spi.TopicContext;
import dev.mailroom.spi.TopicDefinition;
import dev.mailroom.spi.TopicKind;
import dev.mailroom.spi.Transport;
import dev.mailroom.sqs.SqsTransport;
import dev.mailroom.sqs.internal.DroppingTransport;
import dev.mailroom.sqs.internal.SqsTopicKind;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/** Reads the topics of a config file that have the key {@code sns}, and their SQS queues. */
public final class SnsTopicKind implements TopicKind {
  private final SqsTopicKind sqs = new SqsTopicKind();

  @Override
  public List<String> keys() {
    return Stream.concat(Stream.of("sns"), sqs.keys().stream()).toList();
  }

  @Override
  public TopicDefinition read(String name, Section section) {
    Setting arn = section.required("sns");
    arn.checked(() -> SnsTopic.regionOf(arn.text()));
    if (section.optional("sqs").isPresent()) {
      return new Definition(section, arn.text(), Optional.of(sqs.read(name, section)));
    }
    for (String key : sqs.keys()) {
      Setting option = section.entries().get(key);
      if (option != null) {
        throw option.error(key + " does not go with sns alone; it is an option of sqs");
      }
    }
    return new Definition(section, arn.text(), Optional.empty());
  }

  private record Definition(Section section, String arn, Optional<SqsTopicKind.Definition> queues)
      implements TopicDefinition {
    @Override
    public String describe() {
      String name = arn.replaceFirst(".*:", "");
      return "sns " + name + queues.map(fed -> " to " + fed.describe()).orElse("");
    }

    @Override
    public List<String> bareNames() {
      return queues.map(TopicDefinition::bareNames).orElse(List.of());
    }

    @Override
    public Set<String> queueChannels() {
      return queues.map(TopicDefinition::queueChannels).orElse(Set.of());
    }

    @Override
    public Optional<Queues<Address>> sqsQueues() {
      return queues.flatMap(TopicDefinition::sqsQueues);
    }

    @Override
    public String queueOf(String channel) {
      return queues
          .orElseThrow(() -> new IllegalArgumentException(noQueues(section)))
          .queueOf(channel);
    }

    @Override
    public Optional<String> objection(Publisher.Outgoing message) {
      return SendRules.SNS.objection(message);
    }

    @Override
    public Transport open(TopicContext context) {
      SnsTopic topic = context.shared(SnsTopic.class, arn, () -> new SnsTopic(arn));
      return queues
          .<Transport>map(fed -> SqsTransport.fedBy(topic, fed.configs(context)))
          .orElseGet(() -> new SendOnly(topic, section));
    }

    @Override
    public Optional<Transport> openLocally(TopicContext context) {
      return queues
          .filter(unused -> context.hasLocalSqs())
          .map(fed -> fed.open(context))
          .or(() -> Optional.of(new DroppingTransport(SendRules.SNS, section.whole())));
    }

    @Override
    public boolean opensWithoutConnecting() {
      return true;
    }

    @Override
    public List<String> verify(Transport transport) {
      return new SnsFeed(arn, transport).verify();
    }

    @Override
    public List<String> create(Transport transport) {
      return new SnsFeed(arn, transport).connect();
    }
  }

  private record SendOnly(Publisher publisher, Section section) implements Transport {
    @Override
    public Source source(String topic, String channel) {
      throw section.whole().error(noQueues(section));
    }
  }

  private static String noQueues(Section topic) {
    return "an sns topic is read through its queues; add sqs to \"%s\", with a queue for each channel"
        .formatted(topic.whole().name());
  }
}
