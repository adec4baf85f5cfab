package dev.mailroom.console.internal.pages;

import dev.mailroom.operations.internal.Deployment;
import dev.mailroom.operations.internal.Status;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.ToLongFunction;

/** Names the figures of a {@link Status}. One whose server did not answer is left out. */
final class Figures {
  enum Kind {
    WAITING,
    FAILED,
    LAG,
    TIMERS
  }

  /** A figure of the worker, topic or channel that the names give, or without names a total. */
  record Figure(Kind kind, List<String> names) {
    static Figure of(Kind kind, String... names) {
      return new Figure(kind, List.of(names));
    }
  }

  private Figures() {}

  static Map<Figure, Long> of(Status status, Deployment deployment) {
    Map<Figure, Long> figures = new HashMap<>();
    int channels = 0;
    for (Deployment.Topic topic : deployment.topics()) {
      channels += topic.channels().size();
      List<Status.Channel> answered =
          status.channels().stream().filter(one -> one.topic().equals(topic.name())).toList();
      if (answered.size() == topic.channels().size()) {
        figures.put(Figure.of(Kind.WAITING, topic.name()), sum(answered, Status.Channel::waiting));
      }
    }
    for (Status.Channel one : status.channels()) {
      figures.put(Figure.of(Kind.WAITING, one.topic(), one.channel()), one.waiting());
    }
    if (status.channels().size() == channels) {
      figures.put(Figure.of(Kind.WAITING), sum(status.channels(), Status.Channel::waiting));
    }
    for (Status.Failed one : status.failed()) {
      figures.put(Figure.of(Kind.FAILED, one.worker()), one.messages());
    }
    if (status.errors().isEmpty() || !status.failed().isEmpty()) {
      figures.put(Figure.of(Kind.FAILED), sum(status.failed(), Status.Failed::messages));
    }
    Status.Timers timers = status.timers();
    if (timers != null) {
      figures.put(Figure.of(Kind.TIMERS), (long) timers.waiting());
    }
    if (status.errors().isEmpty()) {
      figures.put(Figure.of(Kind.LAG), 0L);
    }
    for (Status.OutboxTopic one : status.outbox()) {
      figures.put(Figure.of(Kind.LAG, one.topic()), one.oldestSeconds());
      figures.merge(Figure.of(Kind.LAG), one.oldestSeconds(), Math::max);
    }
    return figures;
  }

  static <T> long sum(List<T> rows, ToLongFunction<T> part) {
    return rows.stream().mapToLong(part).sum();
  }
}
