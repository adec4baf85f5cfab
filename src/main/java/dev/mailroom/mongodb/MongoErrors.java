package dev.mailroom.mongodb;

import com.mongodb.MongoBulkWriteException;
import com.mongodb.MongoClientException;
import com.mongodb.MongoCommandException;
import com.mongodb.MongoException;
import com.mongodb.MongoExecutionTimeoutException;
import com.mongodb.MongoInterruptedException;
import com.mongodb.MongoSecurityException;
import com.mongodb.MongoServerException;
import com.mongodb.MongoSocketException;
import com.mongodb.MongoTimeoutException;
import com.mongodb.MongoWriteConcernException;
import dev.mailroom.Outage;
import dev.mailroom.Reject;
import dev.mailroom.support.Text;
import java.util.Set;
import java.util.concurrent.CancellationException;
import java.util.function.Supplier;

/**
 * Tells an outage from a conflict and from a message's own fault. The driver's texts can quote
 * documents, so descriptions are built from codes alone.
 *
 * <p>An error that is none of these counts as an ordinary failure. If it was an outage after all,
 * the write to {@code failed} meets it too, and the message stays on its queue.
 */
final class MongoErrors {
  static final int DUPLICATE_KEY = 11000;
  static final int NOT_ON_A_VIEW = 166;
  static final String TAKEN =
      "a unique index refused the document: another has the same id or value";
  private static final int UNAUTHORIZED = 13;
  private static final int FAILED_VALIDATION = 121;

  /** LockTimeout, WriteConflict, SnapshotTooOld, SnapshotUnavailable and NoSuchTransaction. */
  private static final Set<Integer> CONFLICTS = Set.of(24, 112, 239, 246, 251);

  /**
   * Hosts unreachable, shutting down or stepping down; rights and credentials missing; time-outs;
   * write blocks, Atlas quotas and full disks.
   */
  private static final Set<Integer> OUTAGES =
      Set.of(
          6, 7, 13, 18, 20, 50, 64, 89, 91, 100, 133, 134, 189, 202, 262, 290, 371, 391, 462, 8000,
          9001, 10107, 11600, 11601, 11602, 13435, 13436, 14031);

  private MongoErrors() {}

  /** Runs a request, and throws its errors as Mailroom's kinds of failure. */
  static <T> T translating(Supplier<T> request) {
    try {
      return request.get();
    } catch (MongoException e) {
      throw translate(e);
    }
  }

  /** Runs a request that holds nothing of one message's, so that any error is the server's. */
  static <T> T orOutage(Supplier<T> request) {
    try {
      return request.get();
    } catch (MongoException e) {
      throw new Outage(describe(e), e);
    }
  }

  /** As {@link #orOutage}, without a result. */
  static void runOrOutage(Runnable request) {
    orOutage(
        () -> {
          request.run();
          return true;
        });
  }

  /** One line on any error, fit for a log. */
  static String explain(Throwable error) {
    if (error instanceof MongoException mongo) {
      return describe(mongo);
    }
    return error instanceof Outage ? Text.firstLine(error) : error.getClass().getName();
  }

  /** SnapshotTooOld, SnapshotUnavailable, or InvalidOptions for a time ahead of the cluster's. */
  static boolean isSnapshotGone(MongoException error) {
    return Set.of(72, 239, 246).contains(code(error));
  }

  static RuntimeException translate(MongoException error) {
    if (error instanceof MongoInterruptedException) {
      return new CancellationException("interrupted while waiting for MongoDB");
    }
    if (isOutage(error)) {
      return new Outage(describe(error), error);
    }
    if (error instanceof MongoBulkWriteException) {
      return new Reject(describe(error), error);
    }
    return error;
  }

  static boolean isConflict(MongoException error) {
    return CONFLICTS.contains(code(error));
  }

  static boolean isOutage(MongoException error) {
    return error instanceof MongoClientException
        || error instanceof MongoSocketException
        || error instanceof MongoExecutionTimeoutException
        || error instanceof MongoWriteConcernException
        || error.hasErrorLabel(MongoException.TRANSIENT_TRANSACTION_ERROR_LABEL)
        || error.hasErrorLabel(MongoException.UNKNOWN_TRANSACTION_COMMIT_RESULT_LABEL)
        || (error instanceof MongoBulkWriteException bulk && bulk.getWriteErrors().isEmpty())
        || OUTAGES.contains(code(error));
  }

  static int code(MongoException error) {
    return error instanceof MongoBulkWriteException bulk && !bulk.getWriteErrors().isEmpty()
        ? bulk.getWriteErrors().get(0).getCode()
        : error.getCode();
  }

  static String describe(MongoException error) {
    if (error instanceof MongoSecurityException) {
      return "MongoDB refused the credentials";
    }
    if (error instanceof MongoTimeoutException || error instanceof MongoSocketException) {
      return "MongoDB cannot be reached, or does not answer in time";
    }
    String name = error instanceof MongoCommandException command ? command.getErrorCodeName() : "";
    return switch (code(error)) {
      case DUPLICATE_KEY -> TAKEN;
      case FAILED_VALIDATION -> "the target's validator refused the document";
      case UNAUTHORIZED -> "MongoDB refused a command; the user needs the readWrite role";
      default ->
          error instanceof MongoServerException
              ? ("MongoDB answered with error " + code(error) + " " + name).strip()
              : "the MongoDB driver failed with " + error.getClass().getSimpleName();
    };
  }
}
