package dev.mailroom.chaos;

import static dev.mailroom.testing.Eventually.inTheEnd;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import com.mongodb.client.MongoClient;
import com.mongodb.client.MongoClients;
import dev.mailroom.testing.Processes;
import java.io.IOException;
import java.lang.ProcessBuilder.Redirect;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.bson.Document;

/** A MongoDB replica set whose members know each other by their proxies, so that clients do too. */
final class Cluster implements AutoCloseable {
  private final List<ProcessBuilder> launchers = new ArrayList<>();
  private final List<Process> members = new ArrayList<>();
  private final List<TcpProxy> proxies = new ArrayList<>();
  final MongoClient client;

  /** Only Mailroom's own connections meet the weather. */
  Cluster(int size, Weather weather) throws IOException {
    List<Document> config = new ArrayList<>();
    for (int member = 0; member < size; member++) {
      int port = Processes.freePort();
      launchers.add(
          new ProcessBuilder(
                  Processes.servers().resolve("mongod").toString(),
                  "--replSet",
                  "rs0",
                  "--bind_ip",
                  "127.0.0.1",
                  "--port",
                  "" + port,
                  "--dbpath",
                  Processes.newDataFolder().toString(),
                  "--nounixsocket",
                  "--quiet",
                  "--wiredTigerCacheSizeGB",
                  "1",
                  "--setParameter",
                  "diagnosticDataCollectionEnabled=false",
                  "--setParameter",
                  "transactionLifetimeLimitSeconds=" + (size == 1 ? 5 : 10))
              .redirectErrorStream(true)
              .redirectOutput(
                  Redirect.appendTo(Path.of("target", "mongod-" + port + ".log").toFile())));
      members.add(Processes.start(launchers.get(member)));
      proxies.add(new TcpProxy(port, "mailroom\0", weather));
      config.add(new Document("_id", member).append("host", proxies.get(member).address()));
    }
    IntStream.range(0, size).forEach(member -> command(member, new Document("ping", 1)));
    command(
        0,
        new Document(
            "replSetInitiate",
            new Document("_id", "rs0")
                .append("members", config)
                .append("settings", new Document("electionTimeoutMillis", 5000))));
    client = MongoClients.create(uri("admin") + "&serverSelectionTimeoutMS=180000&w=majority");
    awaitWrites();
  }

  String uri(String database) {
    return proxies.stream()
        .map(TcpProxy::address)
        .collect(joining(",", "mongodb://", "/" + database + "?replicaSet=rs0"));
  }

  int size() {
    return members.size();
  }

  /** Kills the primary and starts it again. */
  void restartPrimary() {
    String primary =
        client.getDatabase("admin").runCommand(new Document("hello", 1)).getString("me");
    int member = proxies.stream().map(TcpProxy::address).toList().indexOf(primary);
    Processes.kill(members.get(member));
    members.set(member, Processes.start(launchers.get(member)));
    command(member, new Document("ping", 1));
    awaitWrites();
  }

  void stepDown() {
    client
        .getDatabase("admin")
        .runCommand(
            Document.parse("{replSetStepDown: 5, secondaryCatchUpPeriodSecs: 2, force: true}"));
    awaitWrites();
  }

  private void awaitWrites() {
    inTheEnd(
        () ->
            assertThat(
                    catchThrowable(
                        () ->
                            client
                                .getDatabase("probe")
                                .getCollection("probe")
                                .insertOne(new Document())))
                .isNull());
  }

  private void command(int member, Document command) {
    try (MongoClient direct =
        MongoClients.create(
            "mongodb://"
                + proxies.get(member).address()
                + "/?directConnection=true&serverSelectionTimeoutMS=180000")) {
      direct.getDatabase("admin").runCommand(command);
    }
  }

  @Override
  public void close() throws IOException {
    client.close();
    members.forEach(Processes::kill);
    for (TcpProxy proxy : proxies) {
      proxy.close();
    }
  }
}
