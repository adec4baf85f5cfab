package dev.mailroom.config;

import static java.util.stream.Collectors.joining;

import dev.mailroom.Publisher;
import dev.mailroom.Queues;
import dev.mailroom.Source;
import dev.mailroom.Transport;
import dev.mailroom.aws.SendRules;
import dev.mailroom.sns.SnsTopic;
import dev.mailroom.sqs.SqsConfig;
import dev.mailroom.sqs.SqsTransport;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/** A topic on SQS, on SNS, or on SNS with the queues that subscribe to it. */
record AwsTopicConfig(String name, Section section) implements TransportConfig {
  static final List<String> KEYS =
      List.of(
          "sqs",
          "sns",
          "region",
          "apiVersion",
          "visibilityTimeout",
          "waitTime",
          "requestTimeout",
          "maxMessages",
          "attributeNames");

  static AwsTopicConfig read(String name, Section section) {
    AwsTopicConfig topic = new AwsTopicConfig(name, section);
    section.optional("sns").ifPresent(arn -> arn.checked(() -> SnsTopic.regionOf(arn.text())));
    topic.queues().ifPresent(queues -> queues.all().forEach(topic::sqs));
    return topic;
  }

  Optional<Queues<Setting>> queues() {
    return section.optional("sqs").map(TopicConfig::queues);
  }

  /** A new builder for one of its queues, with this topic's options. */
  SqsConfig.Builder sqs(Setting queue) {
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

  /** The bare names of its queues. */
  Optional<Queues<String>> queueNames() {
    return queues().map(queues -> queues.map(queue -> sqs(queue).build().queueName()));
  }

  @Override
  public String describe() {
    return Stream.concat(
            section
                .optional("sns")
                .map(arn -> "sns " + arn.text().replaceFirst(".*:", ""))
                .stream(),
            queueNames().map(names -> "sqs " + String.join(", ", names.all())).stream())
        .collect(joining(" to "));
  }

  @Override
  public List<String> bareNames() {
    return queueNames().map(Queues::all).orElse(List.of());
  }

  @Override
  public Set<String> queueChannels() {
    return queues().map(queues -> queues.byChannel().keySet()).orElse(Set.of());
  }

  @Override
  public List<String> verify(Transport transport) {
    return feed(transport).map(SnsFeed::verify).orElse(List.of());
  }

  @Override
  public List<String> create(Transport transport) {
    return feed(transport).map(SnsFeed::connect).orElse(List.of());
  }

  private Optional<SnsFeed> feed(Transport transport) {
    return section.optional("sns").map(arn -> new SnsFeed(arn.text(), transport));
  }

  @Override
  public String queueOf(String channel) {
    Setting queue =
        queues()
            .orElseThrow(
                () ->
                    new IllegalArgumentException(
                        "an sns topic is read through its queues; add sqs to \""
                            + name
                            + "\", with a queue for each channel"))
            .of(channel);
    return "sqs " + queue.text() + " " + sqs(queue).build().region();
  }

  @Override
  public Transport open(Clients clients, Set<String> channels) {
    Optional<Setting> sns = section.optional("sns");
    Optional<Queues<Setting>> queues = queues();
    if (queues.isEmpty() || !clients.hasSqs()) {
      SendRules rules = sns.isPresent() ? SendRules.SNS : SendRules.SQS;
      return new SendOnly(
          clients.keepsTopicsInMemory()
              ? new Dropping(rules)
              : clients.sns(sns.orElseThrow().text()));
    }
    Queues<SqsConfig> configs = queues.get().map(queue -> clients.adjust(sqs(queue), name).build());
    return sns.isEmpty() || clients.keepsTopicsInMemory()
        ? SqsTransport.of(configs)
        : SqsTransport.fedBy(clients.sns(sns.get().text()), configs);
  }

  private record SendOnly(Publisher publisher) implements Transport {
    @Override
    public Source source(String topic, String channel) {
      throw new ConfigException(
          "a poller would delete real messages that are only kept in memory; unset MAILROOM_LOCAL, or use `mailroom run --local`");
    }
  }

  /** Objects to what the real one would, and sends nothing. */
  private record Dropping(SendRules rules) implements Publisher {
    @Override
    public Optional<String> objection(Outgoing message) {
      return rules.objection(message);
    }

    @Override
    public Receipt publish(List<Outgoing> messages) {
      return new Receipt(messages, null);
    }
  }
}
