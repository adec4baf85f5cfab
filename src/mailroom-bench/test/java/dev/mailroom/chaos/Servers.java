package dev.mailroom.chaos;

import dev.mailroom.testing.TestRedis;
import dev.mailroom.testing.TestSqs;
import java.io.IOException;

/** The servers that trials share, each behind a proxy. */
final class Servers implements AutoCloseable {
  final Weather weather;
  final Cluster mongo;
  final TestRedis redis = new TestRedis(true);
  final TcpProxy redisProxy;
  final AwsProxy sqsProxy;

  Servers(int members, long seed) throws IOException {
    weather = new Weather(seed);
    mongo = new Cluster(members, weather);
    redisProxy = new TcpProxy(redis.port(), "", weather);
    sqsProxy = new AwsProxy(TestSqs.ENDPOINT, weather);
  }

  @Override
  public void close() throws IOException {
    sqsProxy.close();
    redisProxy.close();
    redis.close();
    mongo.close();
  }
}
