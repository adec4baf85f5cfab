package dev.mailroom.cli;

import dev.mailroom.sqs.SqsConfig;
import dev.mailroom.sqs.internal.LoopbackSqs;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.URI;
import java.util.ArrayList;
import java.util.List;
import org.elasticmq.rest.sqs.SQSRestServer;
import org.elasticmq.rest.sqs.SQSRestServerBuilder;
import software.amazon.awssdk.services.sqs.SqsClient;

/** Runs ElasticMQ in this process, on the loopback address. It keeps messages only in memory. */
final class EmbeddedSqs implements AutoCloseable {
  static final int DEFAULT_PORT = 9324;

  final URI endpoint;
  private final SQSRestServer server;
  private final LoopbackSqs sqs;

  /** Starts the server with these queues. Port 0 picks a free port. */
  EmbeddedSqs(int wantedPort, List<String> queues) {
    checkFree(wantedPort);
    LoopbackSqs.disableShutdownHook();
    System.setProperty("pekko.stdout-loglevel", "OFF");
    server = SQSRestServerBuilder.withInterface(LoopbackSqs.HOST).withPort(wantedPort).start();
    sqs = new LoopbackSqs(server.waitUntilStarted().localAddress().getPort());
    endpoint = sqs.endpoint();
    queues.forEach(sqs::createQueue);
  }

  /** Points a queue at this server. */
  SqsConfig.Builder redirect(SqsConfig.Builder queue) {
    return sqs.redirect(queue);
  }

  /** Receives and deletes the bodies that a queue holds. */
  List<String> takeAll(String queue) {
    SqsClient client = sqs.client();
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
    sqs.close();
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
