package dev.mailroom.consume;

import com.fasterxml.jackson.databind.ObjectMapper;
import dev.mailroom.Decoder;
import dev.mailroom.Interceptor;
import dev.mailroom.JsonCodec;
import dev.mailroom.MessageIterator;
import dev.mailroom.Metrics;
import dev.mailroom.consume.internal.DetachedLogger;
import dev.mailroom.internal.LogContext;
import dev.mailroom.internal.SteadyClock;
import dev.mailroom.internal.Text;
import dev.mailroom.spi.DeadLetterSink;
import dev.mailroom.spi.RateLimiter;
import dev.mailroom.spi.WorkerPool;
import java.time.Duration;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.ThreadFactory;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;

/** The options that every source shares. {@link Builder} explains each one. */
public record LoopOptions(
    int concurrency,
    Duration batchTimeout,
    int batchForceThreshold,
    Duration messageTimeout,
    Duration shutdownTimeout,
    boolean heartbeat,
    @Nullable List<Duration> retryDelays,
    @Nullable ObjectMapper mapper,
    @Nullable JsonCodec codec,
    @Nullable String worker,
    @Nullable String channel,
    List<Decoder> decoders,
    List<Interceptor> interceptors,
    @Nullable DeadLetterSink deadLetterSink,
    RateLimiter rateLimiter,
    boolean logErrorText,
    Metrics metrics,
    Logger logger,
    ThreadFactory threadFactory,
    @Nullable WorkerPool sharedPool,
    InstantSource clock) {

  /** Returns a builder for these options alone. {@code SqsConfig}'s builder includes them. */
  public static Standalone builder() {
    return new Standalone();
  }

  /** Returns a copy for one subscription of a worker. */
  public LoopOptions forSubscription(String workerName, String channelName) {
    return copy(workerName, channelName, rateLimiter);
  }

  /** Returns a copy that shares neither its count of starts nor a pause with these options. */
  public LoopOptions withOwnRateLimiter() {
    return copy(worker, channel, rateLimiter.fresh());
  }

  private LoopOptions copy(
      @Nullable String workerName, @Nullable String channelName, RateLimiter limiter) {
    return new LoopOptions(
        concurrency,
        batchTimeout,
        batchForceThreshold,
        messageTimeout,
        shutdownTimeout,
        heartbeat,
        retryDelays,
        mapper,
        codec,
        workerName,
        channelName,
        decoders,
        interceptors,
        deadLetterSink,
        limiter,
        logErrorText,
        metrics,
        logger,
        threadFactory,
        sharedPool,
        clock);
  }

  /** Returns the shared pool, or else a new one with this name. */
  public WorkerPool poolOr(String name) {
    return sharedPool == null ? new WorkerPool(name, concurrency, threadFactory) : sharedPool;
  }

  /** Returns the worker's name, or the topic's if none was set. */
  public String workerOr(String topic) {
    return worker == null ? topic : worker;
  }

  /**
   * The part of a source's builder that sets the loop's options. A value out of range throws {@link
   * IllegalArgumentException} at once.
   */
  public abstract static class Builder<B extends Builder<B>> {
    private int concurrency = 10;
    private Duration batchTimeout = Duration.ofSeconds(60);
    private int batchForceThreshold = 5;
    private Duration messageTimeout = Duration.ofMinutes(15);
    private Duration shutdownTimeout = Duration.ofSeconds(25);
    private boolean heartbeat = true;
    private @Nullable List<Duration> retryDelays;
    private @Nullable ObjectMapper mapper;
    private @Nullable JsonCodec codec;
    private ThreadFactory threadFactory = Thread::new;
    private @Nullable WorkerPool sharedPool;
    private @Nullable String worker;
    private int rateLimit;
    private Duration ratePeriod = Duration.ofSeconds(1);
    private boolean logErrorText;
    private final List<Decoder> decoders = new ArrayList<>();
    private final List<Interceptor> interceptors = new ArrayList<>();
    private @Nullable DeadLetterSink deadLetterSink;
    private Metrics metrics = Metrics.NONE;
    private Logger logger = LogContext.LOG;
    private InstantSource clock = SteadyClock.INSTANCE;

    protected abstract B self();

    /** How many messages run at once, each on a thread. The default is 10. */
    public B concurrency(int concurrency) {
      require(concurrency >= 1, "concurrency must be 1 or more");
      this.concurrency = concurrency;
      this.sharedPool = null;
      return self();
    }

    /**
     * Shares the pool's threads and its concurrency with other loops. A later call of {@link
     * #concurrency} or {@link #threadFactory} undoes this.
     */
    public B share(WorkerPool pool) {
      this.concurrency = pool.concurrency();
      this.sharedPool = pool;
      return self();
    }

    /**
     * How long the messages of one receive may run before they stop counting against {@code
     * concurrency}. They are not interrupted. The default is 60 s, and 0 turns this off.
     */
    public B batchTimeout(Duration batchTimeout) {
      require(!batchTimeout.isNegative(), "batchTimeout must be 0 or more");
      this.batchTimeout = batchTimeout;
      return self();
    }

    /** How many batch time-outs in a row fire the error event. The default is 5; 0 acts as 1. */
    public B batchForceThreshold(int batchForceThreshold) {
      require(batchForceThreshold >= 0, "batchForceThreshold must be 0 or more");
      this.batchForceThreshold = Math.max(1, batchForceThreshold);
      return self();
    }

    /** How long one run may take before it is interrupted. The default is 15 min; 0 is off. */
    public B messageTimeout(Duration messageTimeout) {
      require(!messageTimeout.isNegative(), "messageTimeout must be 0 or more");
      this.messageTimeout = messageTimeout;
      return self();
    }

    /** How long {@code close} takes at most. The default is 25 s, inside the 30 s of ECS. */
    public B shutdownTimeout(Duration shutdownTimeout) {
      require(shutdownTimeout.compareTo(Duration.ZERO) > 0, "shutdownTimeout must be more than 0");
      this.shutdownTimeout = shutdownTimeout;
      return self();
    }

    /**
     * Whether leases are extended while messages wait for a slot or run. The default is true. They
     * are always extended while a message waits for a retry or for the end of an outage.
     */
    public B heartbeat(boolean heartbeat) {
      this.heartbeat = heartbeat;
      return self();
    }

    /** The wait before each retry. The default is 1, 2 and 4 s with a store, and none without. */
    public B retryDelays(List<Duration> retryDelays) {
      require(
          retryDelays.stream().noneMatch(Duration::isNegative), "retryDelays must be 0 or more");
      this.retryDelays = List.copyOf(retryDelays);
      return self();
    }

    /** As {@link #retryDelays(List)}. */
    public B retryDelays(Duration... retryDelays) {
      return retryDelays(List.of(retryDelays));
    }

    /** The mapper behind {@code message.json} and {@code changes}. */
    public B objectMapper(ObjectMapper mapper) {
      this.mapper = mapper;
      return self();
    }

    /** Reads bodies, and writes what the iterator publishes, in place of the mapper. */
    public B json(JsonCodec codec) {
      this.codec = codec;
      return self();
    }

    /** Makes the threads that run the iterator, such as {@code Thread.ofVirtual().factory()}. */
    public B threadFactory(ThreadFactory threadFactory) {
      this.threadFactory = threadFactory;
      this.sharedPool = null;
      return self();
    }

    /** The name that logs and metrics give this loop. The default is its topic's. */
    public B worker(String worker) {
      this.worker = worker;
      return self();
    }

    /**
     * Lets at most this many runs start in any period, evenly spaced, and receives no faster.
     * Retries and repeats count. The limit is for one process, and by default there is none.
     */
    public B rateLimit(int starts, Duration period) {
      require(starts >= 1 && starts <= 1_000_000, "rateLimit must allow 1 to 1000000 starts");
      require(
          period.compareTo(Duration.ofMillis(1)) >= 0 && period.compareTo(Duration.ofDays(1)) <= 0,
          "the period of rateLimit must be from 1 ms to 1 d");
      this.rateLimit = starts;
      this.ratePeriod = period;
      return self();
    }

    /** Sets the limit from text such as {@code 5/s} or {@code 1000/15m}. */
    public B rateLimit(String rate) {
      Matcher parts = Pattern.compile("(\\d{1,9}) ?/ ?(\\d*)(\\w+)").matcher(rate);
      Optional<Duration> period =
          parts.matches()
              ? Text.duration((parts.group(2).isEmpty() ? "1" : parts.group(2)) + parts.group(3))
              : Optional.empty();
      require(
          period.isPresent(),
          "rateLimit is a number of starts in a period, such as 5/s, 100/m or 1000/15m");
      return rateLimit(Integer.parseInt(parts.group(1)), period.orElseThrow());
    }

    /**
     * Whether the log shows the text of the iterator's exceptions, which may quote a payload. The
     * default is false. A store's {@code failed} has that text either way.
     */
    public B logErrorText(boolean logErrorText) {
      this.logErrorText = logErrorText;
      return self();
    }

    /** Adds decoders, which run in this order before the interceptors. */
    public B decode(Decoder... more) {
      decoders.addAll(List.of(more));
      return self();
    }

    /** Adds a step around the iterator, such as tracing. The first that is added runs first. */
    public B intercept(Interceptor interceptor) {
      interceptors.add(interceptor);
      return self();
    }

    /**
     * Names the inbox that the iterator wraps, so that failures reach its store. This is not needed
     * if the wrapper holds the inbox directly, in a field or as a lambda's variable.
     */
    public B inbox(MessageIterator inbox) {
      var sink = inbox.deadLetterSink();
      require(sink.isPresent(), "inbox takes an Inbox, not its wrapper");
      this.deadLetterSink = sink.orElseThrow();
      return self();
    }

    /** Where its metrics go, such as a {@code MicrometerMetrics}. */
    public B metrics(Metrics metrics) {
      this.metrics = metrics;
      return self();
    }

    /** Where the loop logs, from a thread of its own. The default is {@code dev.mailroom}. */
    public B logger(Logger logger) {
      this.logger = logger;
      return self();
    }

    /**
     * The clock for leases, retries and time-outs, so that a test can move time. Times that a
     * server stores do not follow it.
     */
    public B clock(InstantSource clock) {
      this.clock = clock;
      return self();
    }

    protected final LoopOptions loopOptions() {
      return new LoopOptions(
          concurrency,
          batchTimeout,
          batchForceThreshold,
          messageTimeout,
          shutdownTimeout,
          heartbeat,
          retryDelays,
          mapper,
          codec,
          worker,
          null,
          List.copyOf(decoders),
          List.copyOf(interceptors),
          deadLetterSink,
          new RateLimiter(rateLimit, ratePeriod),
          logErrorText,
          metrics,
          DetachedLogger.of(logger),
          threadFactory,
          sharedPool,
          clock);
    }

    protected static void require(boolean condition, String rule) {
      if (!condition) {
        throw new IllegalArgumentException(rule);
      }
    }
  }

  /** Builds a {@link LoopOptions} and nothing else. */
  public static final class Standalone extends Builder<Standalone> {
    private Standalone() {}

    public LoopOptions build() {
      return loopOptions();
    }

    @Override
    protected Standalone self() {
      return this;
    }
  }
}
