<?xml version="1.0" encoding="UTF-8"?>
<!-- mailroom-lambda.jar: the library and the config, without the command line and embedded SQS. -->
<assembly xmlns="http://maven.apache.org/ASSEMBLY/2.2.0">
  <id>lambda</id>
  <formats>
    <format>jar</format>
  </formats>
  <includeBaseDirectory>false</includeBaseDirectory>
  <containerDescriptorHandlers>
    <containerDescriptorHandler>
      <handlerName>metaInf-services</handlerName>
    </containerDescriptorHandler>
  </containerDescriptorHandlers>
  <fileSets>
    <fileSet>
      <directory>${mailroom.config}</directory>
      <outputDirectory>config</outputDirectory>
      <excludes>
        <!-- Hidden files, such as .env, may hold secrets. -->
        <exclude>**/.*</exclude>
        <exclude>**/.*/**</exclude>
      </excludes>
    </fileSet>
  </fileSets>
  <files>
    <file>
      <source>src/assembly/org.slf4j.spi.SLF4JServiceProvider</source>
      <outputDirectory>META-INF/services</outputDirectory>
    </file>
  </files>
  <dependencySets>
    <dependencySet>
      <outputDirectory/>
      <useProjectArtifact>false</useProjectArtifact>
      <unpack>true</unpack>
      <unpackOptions>
        <excludes>
          <exclude>**/module-info.class</exclude>
          <exclude>**/package-info.class</exclude>
          <exclude>META-INF/maven/**</exclude>
          <exclude>org/postgresql/translation/**</exclude>

          <!-- The jar may have 25,000,000 bytes, so it leaves out code that can never run.
               DeployedIT fails if Mailroom starts to use a model class that is left out. The plugin
               rewrites slashes and backslashes, so a regular expression must contain neither.

               Mailroom makes only blocking calls, and Lambda reads the stream for it. -->
          <exclude>software/amazon/awssdk/services/**/*AsyncClient*</exclude>
          <exclude>software/amazon/awssdk/services/**/*AsyncWaiter*</exclude>
          <exclude>software/amazon/awssdk/services/*/paginators/*Publisher*</exclude>
          <exclude>%regex[software.amazon.awssdk.services.(s3|sqs).(internal.)?(batchmanager|crt|multipart).+]</exclude>
          <exclude>org/apache/hc/**/impl/async/**</exclude>
          <exclude>org/apache/hc/**/impl/nio/**</exclude>
          <exclude>software/amazon/awssdk/services/dynamodb/streams/**</exclude>

          <!-- Only the operations that are named here keep their builders and marshallers. Every
               request and response class stays, because the JVM loads them to verify a client. -->
          <exclude>%regex[software.amazon.awssdk.services.(dynamodb|secretsmanager|sns).(model|transform).(?!(DynamoDb|CreateTable|DescribeTable|(Describe|Update)TimeToLive|(Get|Put|Update|Delete)?Item|Query|Scan|Transact(Get|Write)Items|SecretsManager|GetSecretValue|Sns|PublishBatch|ListSubscriptionsByTopic)Re)[A-Za-z0-9]+(Request|Response)([$]Builder(Impl)?|Marshaller)[.]class]</exclude>

          <!-- S3 also loses the value classes of its other operations. The three lines keep the
               requests, responses and exceptions; the operations in use; and their values. -->
          <exclude>%regex[(?x)software.amazon.awssdk.services.s3.(model|paginators|transform).(?!
            [A-Za-z0-9]+(Request|Response)[.]class | [A-Za-z0-9]+Exception
            | (S3|GetObject|PutObject|HeadBucket|CreateSession)Re(quest|sponse)
            | Checksum | EncodingType | IntelligentTieringAccessTier | LocationType | MetadataCopier | ObjectCannedACL | ObjectLock | ReplicationStatus | Request(Charged|Payer) | ServerSideEncryption[.] | Session | StorageClass[.] | Tag
            ).+]</exclude>

          <!-- So does DynamoDB, for the features that Mailroom has no use for. -->
          <exclude>%regex[software.amazon.awssdk.services.dynamodb.model.(?![A-Za-z0-9]+((Request|Response)[.]class|Exception)).*(AutoScaling|Backup|Contributor|Export|Import|Kinesis|Statement).*]</exclude>

          <!-- The handlers take events from SQS and from DynamoDB streams. -->
          <exclude>%regex[com.amazonaws.services.lambda.runtime.events.(?!SQS|DynamodbEvent|StreamsEventResponse|models.dynamodb).*[.]class]</exclude>
        </excludes>
      </unpackOptions>
      <!-- This names what only the command line brings. A transitive filter would also drop a shared
           library whenever Maven's shortest path to it leads through mailroom-cli. -->
      <excludes>
        <exclude>dev.mailroom:mailroom-cli</exclude>
        <exclude>dev.mailroom:mailroom-console</exclude>
        <exclude>info.picocli:*</exclude>
        <!-- The metrics endpoint. -->
        <exclude>dev.mailroom:mailroom-metrics</exclude>
        <exclude>io.micrometer:*</exclude>
        <exclude>io.prometheus:*</exclude>
        <exclude>org.hdrhistogram:*</exclude>
        <!-- The embedded SQS. -->
        <exclude>org.elasticmq:*</exclude>
        <exclude>*:*_2.13</exclude>
        <exclude>org.scala-lang:*</exclude>
        <exclude>com.typesafe:config</exclude>
        <!-- The credentials of a person who has signed in. -->
        <exclude>software.amazon.awssdk:signin</exclude>
        <exclude>software.amazon.awssdk:sso</exclude>
        <exclude>software.amazon.awssdk:ssooidc</exclude>
        <!-- Annotations that only a compiler reads. -->
        <exclude>org.checkerframework:checker-qual</exclude>
      </excludes>
    </dependencySet>
  </dependencySets>
</assembly>
