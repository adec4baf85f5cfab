package dev.mailroom.cli;

import dev.mailroom.sqs.SqsConfig;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.URI;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.elasticmq.rest.sqs.SQSRestServer;
import org.elasticmq.rest.sqs.SQSRestServerBuilder;
import software.amazon.awssdk.auth.credentials.AwsBasicCredentials;
import software.amazon.awssdk.auth.credentials.StaticCredentialsProvider;
import software.amazon.awssdk.http.apache5.Apache5HttpClient;
import software.amazon.awssdk.regions.Region;
import software.amazon.awssdk.services.sqs.SqsClient;
import software.amazon.awssdk.services.sqs.model.QueueAttributeName;

/** Runs ElasticMQ in this process, on the loopback address. It keeps messages only in memory. */
final class EmbeddedSqs implements AutoCloseable {
  static final int DEFAULT_PORT = 9324;
  private static final String HOST = "127.0.0.1";

  final URI endpoint;
  private final SQSRestServer server;
  private final SqsClient client;

  /** Starts the server with these queues. Port 0 picks a free port. */
  EmbeddedSqs(int wantedPort, List<String> queues) {
    checkFree(wantedPort);
    // Pekko would stop the server on SIGTERM, before the workers have released their messages.
    System.setProperty("pekko.coordinated-shutdown.run-by-jvm-shutdown-hook", "off");
    System.setProperty("pekko.stdout-loglevel", "OFF");
    server = SQSRestServerBuilder.withInterface(HOST).withPort(wantedPort).start();
    int port = server.waitUntilStarted().localAddress().getPort();
    endpoint = endpoint(port);
    client = client(port);
    for (String queue : queues) {
      Map<QueueAttributeName, String> attributes =
          queue.endsWith(".fifo") ? Map.of(QueueAttributeName.FIFO_QUEUE, "true") : Map.of();
      client.createQueue(request -> request.queueName(queue).attributes(attributes));
    }
  }

  /** Returns a client that reaches only this machine, whatever the environment says. */
  static SqsClient client(int port) {
    return SqsClient.builder()
        .endpointOverride(endpoint(port))
        .region(Region.EU_WEST_1)
        .credentialsProvider(
            StaticCredentialsProvider.create(AwsBasicCredentials.create("local", "local")))
        .httpClientBuilder(Apache5HttpClient.builder().maxConnections(200))
        .build();
  }

  private static URI endpoint(int port) {
    return URI.create("http://" + HOST + ":" + port);
  }

  /** Points a queue at this server. Polls are free here, and short ones make stopping quick. */
  SqsConfig.Builder redirect(SqsConfig.Builder queue) {
    return queue.client(client).waitTime(Duration.ofSeconds(1));
  }

  /** Receives and deletes the bodies that a queue holds. */
  List<String> takeAll(String queue) {
    String url = client.getQueueUrl(request -> request.queueName(queue)).queueUrl();
    List<String> bodies = new ArrayList<>();
    while (true) {
      var messages = client.receiveMessage(request -> request.queueUrl(url)).messages();
      if (messages.isEmpty()) {
        return bodies;
      }
      bodies.add(messages.get(0).body());
      client.deleteMessage(
          request -> request.queueUrl(url).receiptHandle(messages.get(0).receiptHandle()));
    }
  }

  @Override
  public void close() {
    client.close();
    server.stopAndWait();
  }

  private static void checkFree(int port) {
    try (ServerSocket socket = new ServerSocket()) {
      socket.bind(new InetSocketAddress(InetAddress.getLoopbackAddress(), port));
    } catch (IOException e) {
      throw new CommandFailed("cannot listen on port " + port + "; choose another with --port");
    }
  }
}
