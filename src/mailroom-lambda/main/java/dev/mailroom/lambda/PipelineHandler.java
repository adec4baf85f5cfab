package dev.mailroom.lambda;

import dev.mailroom.Message;
import dev.mailroom.MessageIterator;
import dev.mailroom.Outage;
import dev.mailroom.config.ConfigException;
import dev.mailroom.config.internal.Wiring;
import dev.mailroom.internal.IteratorSelector;
import dev.mailroom.internal.Text;
import dev.mailroom.lambda.internal.Environment;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Runs one worker of a config file on SQS events, with no Java of your own. Give Lambda the handler
 * {@code dev.mailroom.lambda.PipelineHandler::handleRequest}, and these variables:
 *
 * <ul>
 *   <li>{@code MAILROOM_CONFIG} is the file's path in the function's jar. The default is {@code
 *       config/mailroom.yaml}.
 *   <li>{@code MAILROOM_WORKER} is the worker's name. It is needed only if the file has several.
 * </ul>
 */
public final class PipelineHandler extends SqsEventHandler {
  /**
   * Reads the config file. The store is opened at the first message.
   *
   * @throws ConfigException if the file is invalid, or the variables do not select a worker
   */
  public PipelineHandler() {
    this(Environment.load());
  }

  PipelineHandler(Wiring wiring) {
    this(wiring, Environment.worker(wiring));
  }

  private PipelineHandler(Wiring wiring, String worker) {
    super(new OnFirstUse(() -> wiring.iterator(worker)), options(wiring, worker));
  }

  private static LambdaConfig options(Wiring wiring, String worker) {
    LambdaConfig.Builder options = LambdaConfig.builder();
    options.originOfTopic(topic -> wiring.config().channels().originOf(worker, topic));
    options.topicOfQueue(queue -> wiring.config().channels().topicOfQueue(worker, queue));
    return wiring.configure(worker, options).build();
  }

  /** Connects at the first message, so that a SnapStart snapshot holds no connection or secret. */
  private static final class OnFirstUse implements IteratorSelector {
    private final Supplier<MessageIterator> opener;
    private @Nullable MessageIterator iterator;

    OnFirstUse(Supplier<MessageIterator> opener) {
      this.opener = opener;
    }

    @Override
    public MessageIterator select(Message message) {
      return message.attempt().offTheClock(this::open);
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
