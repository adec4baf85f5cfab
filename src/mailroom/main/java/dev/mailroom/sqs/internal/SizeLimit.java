package dev.mailroom.sqs.internal;

import dev.mailroom.Publisher.Outgoing;
import dev.mailroom.internal.Daemons;
import dev.mailroom.internal.SteadyClock;
import dev.mailroom.internal.aws.SendRules;
import java.util.Optional;
import java.util.concurrent.Executor;
import software.amazon.awssdk.services.sqs.model.QueueAttributeName;

/**
 * Caches a queue's MaximumMessageSize, which can be far below the limit of SQS. Staging must go on
 * while SQS is down, so a caller waits for the request only the first time and before a refusal.
 * Until there is an answer, the limit of SQS applies.
 */
final class SizeLimit {
  /** No queue's limit is lower. */
  private static final SendRules LOWEST = new SendRules("SQS", 1024);

  private static final long TRUST_MILLIS = 60_000;
  private static final Executor THREADS = Daemons.named("size-limit");

  private final QueueClient queue;
  private volatile SendRules rules = SendRules.SQS;
  private boolean hasAsked;
  private long askedAt;

  SizeLimit(QueueClient queue) {
    this.queue = queue;
  }

  /** Returns the limits as last read, without a request. */
  SendRules rules() {
    return rules;
  }

  Optional<String> objection(Outgoing message) {
    if (LOWEST.objection(message).isEmpty()) {
      return Optional.empty();
    }
    // Read the limit again before refusing, as it may have been raised.
    askIfDue(rules.objection(message).isPresent());
    return rules.objection(message);
  }

  private synchronized void askIfDue(boolean wouldRefuse) {
    long now = SteadyClock.INSTANCE.millis();
    if (!hasAsked || now - askedAt > TRUST_MILLIS) {
      Executor how = hasAsked && !wouldRefuse ? THREADS : Runnable::run;
      hasAsked = true;
      askedAt = now;
      how.execute(this::ask);
    }
  }

  private void ask() {
    try {
      var attribute = QueueAttributeName.MAXIMUM_MESSAGE_SIZE;
      String bytes = queue.attributes(attribute).get(attribute);
      if (bytes != null) {
        int limit = Math.min(Integer.parseInt(bytes), SendRules.SQS.maxBytes());
        rules = new SendRules("the SQS queue " + queue.config.queueName(), limit);
      }
    } catch (RuntimeException downOrNotAllowed) {
      // The relay moves to failed what the queue then refuses.
    }
  }
}
