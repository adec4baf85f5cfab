package dev.mailroom.lambda;

import dev.mailroom.Message;
import dev.mailroom.MessageIterator;
import dev.mailroom.Outage;
import dev.mailroom.config.ConfigException;
import dev.mailroom.config.internal.Wiring;
import dev.mailroom.internal.Text;
import dev.mailroom.lambda.internal.Environment;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Runs the worker {@code MAILROOM_WORKER} of the config file {@code MAILROOM_CONFIG} on SQS events.
 */
public final class PipelineHandler extends SqsEventHandler {
  public PipelineHandler() {
    this(Environment.load());
  }

  private PipelineHandler(Wiring mailroom) {
    this(mailroom, Environment.worker(mailroom));
  }

  private PipelineHandler(Wiring mailroom, String worker) {
    super(
        new OnFirstUse(() -> mailroom.iterator(worker)),
        mailroom
            .configure(
                worker,
                LambdaConfig.builder()
                    .originOfTopic(topic -> mailroom.config().channels().originOf(worker, topic))
                    .topicOfQueue(
                        queue -> mailroom.config().channels().topicOfQueue(worker, queue)))
            .build());
  }

  /**
   * Connects at the first message, so that no connection or secret is part of a SnapStart snapshot.
   */
  private static final class OnFirstUse implements MessageIterator {
    private final Supplier<MessageIterator> opener;
    private @Nullable MessageIterator iterator;

    OnFirstUse(Supplier<MessageIterator> opener) {
      this.opener = opener;
    }

    @Override
    public void handle(Message message) throws Exception {
      message.attempt().offTheClock(this::open).handle(message);
    }

    private synchronized MessageIterator open() {
      try {
        iterator = iterator == null ? opener.get() : iterator;
        return iterator;
      } catch (ConfigException noFaultOfTheMessage) {
        throw new Outage(Text.firstLine(noFaultOfTheMessage), noFaultOfTheMessage);
      }
    }
  }
}
