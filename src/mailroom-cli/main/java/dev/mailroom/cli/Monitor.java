package dev.mailroom.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import dev.mailroom.Metrics;
import dev.mailroom.consume.ConsumerLoop;
import dev.mailroom.internal.Daemons;
import dev.mailroom.internal.Text;
import dev.mailroom.metrics.MicrometerMetrics;
import dev.mailroom.worker.Topology;
import io.micrometer.core.instrument.binder.jvm.JvmMemoryMetrics;
import io.micrometer.prometheusmetrics.PrometheusConfig;
import io.micrometer.prometheusmetrics.PrometheusMeterRegistry;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Serves a run's metrics, liveness and readiness over HTTP. */
final class Monitor implements AutoCloseable {
  private final PrometheusMeterRegistry registry =
      new PrometheusMeterRegistry(PrometheusConfig.DEFAULT);
  private final HttpServer server;
  private volatile @Nullable List<Topology.Reader> readers;

  Monitor(String host, int port) {
    try {
      server = HttpServer.create(new InetSocketAddress(host, port), 0);
    } catch (IOException e) {
      throw new CommandFailed("cannot listen on " + host + ":" + port + ": " + Text.firstLine(e));
    }
    new JvmMemoryMetrics().bindTo(registry);
    server.createContext("/", this::serve);
    server.setExecutor(Daemons.named("http"));
    server.start();
  }

  Metrics metrics() {
    return new MicrometerMetrics(registry);
  }

  /** Starts to report on these workers. Until then the run is live but not ready. */
  void watch(Topology topology) {
    readers = topology.readers();
  }

  private void serve(HttpExchange exchange) throws IOException {
    try (exchange) {
      switch (exchange.getRequestURI().getPath()) {
        case "/metrics" -> answer(exchange, 200, registry.scrape());
        case "/health/live" -> answer(exchange, problems(ConsumerLoop::whyStuck));
        case "/health/ready" ->
            answer(exchange, readers == null ? "starting\n" : problems(ConsumerLoop::whyNotReady));
        default -> answer(exchange, 404, "there are /metrics, /health/live and /health/ready\n");
      }
    }
  }

  private String problems(Function<ConsumerLoop, Optional<String>> question) {
    StringBuilder problems = new StringBuilder();
    for (Topology.Reader reader : Objects.requireNonNullElse(readers, List.<Topology.Reader>of())) {
      Optional<String> problem = question.apply(reader.loop());
      problem.ifPresent(text -> problems.append(reader.worker() + ": " + text + "\n"));
    }
    return problems.toString();
  }

  private static void answer(HttpExchange exchange, String problems) throws IOException {
    answer(exchange, problems.isEmpty() ? 200 : 503, problems.isEmpty() ? "ok\n" : problems);
  }

  private static void answer(HttpExchange exchange, int status, String text) throws IOException {
    byte[] body = exchange.getRequestMethod().equals("HEAD") ? new byte[0] : text.getBytes(UTF_8);
    exchange.getResponseHeaders().set("Content-Type", "text/plain; version=0.0.4; charset=utf-8");
    exchange.sendResponseHeaders(status, body.length == 0 ? -1 : body.length);
    exchange.getResponseBody().write(body);
  }

  @Override
  public void close() {
    server.stop(0);
    registry.close();
  }
}
