package dev.mailroom.mongodb.internal;

import com.mongodb.MongoBulkWriteException;
import com.mongodb.MongoClientException;
import com.mongodb.MongoCommandException;
import com.mongodb.MongoException;
import com.mongodb.MongoExecutionTimeoutException;
import com.mongodb.MongoInterruptedException;
import com.mongodb.MongoOperationTimeoutException;
import com.mongodb.MongoSecurityException;
import com.mongodb.MongoServerException;
import com.mongodb.MongoSocketException;
import com.mongodb.MongoTimeoutException;
import com.mongodb.MongoWriteConcernException;
import dev.mailroom.Outage;
import dev.mailroom.Reject;
import dev.mailroom.internal.Text;
import dev.mailroom.internal.Tls;
import java.util.Set;
import java.util.concurrent.CancellationException;
import java.util.function.Supplier;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Classifies the driver's errors as outages, conflicts or faults of a message. The driver's texts
 * can quote documents, so descriptions are built from the error codes alone.
 *
 * <p>Only an error that is known to be about a document fails its message. Any other counts as an
 * outage, so that an unknown error cannot drain a queue into {@code failed}.
 */
public final class MongoErrors {
  public static final int DUPLICATE_KEY = 11000;
  public static final int NOT_ON_A_VIEW = 166;
  public static final String DUPLICATE_KEY_TEXT =
      "a unique index refused the document: another has the same id or value";
  private static final Pattern WHICH_INDEX =
      Pattern.compile("E11000 duplicate key error collection: [^.]+\\.(\\S+) index: (\\S+)");

  static final int UNAUTHORIZED = 13;
  private static final int ILLEGAL_OPERATION = 20;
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

  /**
   * Bad values, names and ids; documents and transactions that are too large or too deep;
   * validators; and values that a unique, multikey, hashed, text or geospatial index, or a shard
   * key, cannot take.
   */
  private static final Set<Integer> DOCUMENT_ERRORS =
      Set.of(
          2, 14, 15, 22, 28, 52, 53, 55, 56, 57, 61, 66, 121, 171, 201, 257, 334, 388, 510, 10334,
          11000, 13026, 13027, 13067, 13068, 16746, 16755, 16756, 16766, 16804, 17261, 17262, 17280,
          17419, 17420, 31025);

  private MongoErrors() {}

  /** Runs a request, and throws a {@link Reject} for a bad document, or else an {@link Outage}. */
  public static <T> T translating(Supplier<T> request) {
    try {
      return request.get();
    } catch (MongoException e) {
      throw translate(e);
    }
  }

  /** Runs a request that no message can cause to fail, so that every error is an outage. */
  public static <T> T orOutage(Supplier<T> request) {
    try {
      return request.get();
    } catch (MongoException e) {
      throw new Outage(describe(e), e);
    }
  }

  /** As {@link #orOutage}, without a result. */
  public static void runOrOutage(Runnable request) {
    orOutage(
        () -> {
          request.run();
          return true;
        });
  }

  /** Describes any error in one line that is safe to log. */
  public static String explain(Throwable error) {
    return error instanceof MongoException mongo ? describe(mongo) : Text.withoutPayload(error);
  }

  /** SnapshotTooOld, SnapshotUnavailable, or InvalidOptions for a time ahead of the cluster's. */
  public static boolean isSnapshotGone(MongoException error) {
    return Set.of(72, 239, 246).contains(code(error));
  }

  public static RuntimeException translate(MongoException error) {
    if (error instanceof MongoInterruptedException) {
      return new CancellationException("interrupted while waiting for MongoDB");
    }
    String text = describe(error);
    return isDocumentError(error) ? new Reject(text, error) : new Outage(text, error);
  }

  public static boolean isDocumentError(@Nullable Throwable error) {
    return error instanceof MongoException mongo
        && !isOutage(mongo)
        && DOCUMENT_ERRORS.contains(code(mongo));
  }

  /** Returns whether an outage wraps an unknown error, which a single message may have caused. */
  public static boolean isUnexplained(Outage outage) {
    return outage.getCause() instanceof MongoException cause && !isOutage(cause);
  }

  public static boolean isTimeOut(@Nullable Throwable error) {
    return error instanceof MongoOperationTimeoutException
        || error instanceof MongoExecutionTimeoutException;
  }

  public static boolean isConflict(MongoException error) {
    return CONFLICTS.contains(code(error));
  }

  public static boolean isOutage(MongoException error) {
    return error instanceof MongoClientException
        || error instanceof MongoSocketException
        || error instanceof MongoExecutionTimeoutException
        || error instanceof MongoWriteConcernException
        || error.hasErrorLabel(MongoException.TRANSIENT_TRANSACTION_ERROR_LABEL)
        || error.hasErrorLabel(MongoException.UNKNOWN_TRANSACTION_COMMIT_RESULT_LABEL)
        || (error instanceof MongoBulkWriteException bulk && bulk.getWriteErrors().isEmpty())
        || OUTAGES.contains(code(error));
  }

  /**
   * Leaves out the outages that the user's own request can cause, by being slow or misusing the
   * driver.
   */
  public static boolean isOutageForUser(MongoException error) {
    boolean isMisuse =
        (error instanceof MongoClientException
                && !(error instanceof MongoTimeoutException)
                && !(error instanceof MongoSecurityException)
                && !error.hasErrorLabel(MongoException.TRANSIENT_TRANSACTION_ERROR_LABEL))
            || code(error) == ILLEGAL_OPERATION;
    return isOutage(error) && !isMisuse && !isTimeOut(error);
  }

  public static int code(MongoException error) {
    return error instanceof MongoBulkWriteException bulk && !bulk.getWriteErrors().isEmpty()
        ? bulk.getWriteErrors().get(0).getCode()
        : error.getCode();
  }

  public static String describe(MongoException error) {
    if (error instanceof MongoSecurityException) {
      return "MongoDB refused the credentials";
    }
    if (error instanceof MongoTimeoutException || error instanceof MongoSocketException) {
      // The driver puts the cause of a failed connection into the text of its time-out.
      return Tls.problemIn(error + " " + error.getCause(), "MongoDB")
          .orElse("MongoDB cannot be reached, or does not answer in time");
    }
    String name = error instanceof MongoCommandException command ? command.getErrorCodeName() : "";
    return switch (code(error)) {
      case DUPLICATE_KEY -> {
        Matcher index = WHICH_INDEX.matcher(String.valueOf(error.getMessage()));
        String which = index.find() ? " (" + index.group(2) + " of " + index.group(1) + ")" : "";
        yield DUPLICATE_KEY_TEXT + Text.oneLine(which);
      }
      case FAILED_VALIDATION -> "the target's validator refused the document";
      case UNAUTHORIZED -> "MongoDB refused a command; the user needs the readWrite role";
      default ->
          error instanceof MongoServerException
              ? ("MongoDB answered with error " + code(error) + " " + name).strip()
              : "the MongoDB driver failed with " + error.getClass().getSimpleName();
    };
  }
}
