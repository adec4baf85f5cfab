<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>dev.mailroom</groupId>
    <artifactId>mailroom-parent</artifactId>
    <version>0.1.0-SNAPSHOT</version>
    <relativePath>src/pom.xml</relativePath>
  </parent>

  <artifactId>mailroom-dist</artifactId>
  <packaging>pom</packaging>
  <description>Builds every module, and from them target/mailroom.jar and target/mailroom-lambda.jar.</description>

  <modules>
    <module>src</module>
    <module>src/mailroom-bom</module>
    <module>src/mailroom</module>
    <module>src/mailroom-store</module>
    <module>src/mailroom-test</module>
    <module>src/mailroom-mongodb</module>
    <module>src/mailroom-dynamodb</module>
    <module>src/mailroom-postgres</module>
    <module>src/mailroom-redis</module>
    <module>src/mailroom-sns</module>
    <module>src/mailroom-s3</module>
    <module>src/mailroom-opentelemetry</module>
    <module>src/mailroom-metrics</module>
    <module>src/mailroom-config</module>
    <module>src/mailroom-lambda</module>
    <module>src/mailroom-console</module>
    <module>src/mailroom-spring-boot-starter</module>
    <module>src/mailroom-spring-boot-starter-test</module>
    <module>src/mailroom-cli</module>
    <module>src/mailroom-integration</module>
    <module>src/mailroom-bench</module>
  </modules>

  <properties>
    <maven.install.skip>true</maven.install.skip>
    <maven.javadoc.skip>true</maven.javadoc.skip>
    <maven.source.skip>true</maven.source.skip>
    <module.name>dev.mailroom.dist</module.name>
    <!-- The folder that goes into mailroom-lambda.jar as config/. -->
    <mailroom.config>examples/shifts</mailroom.config>
  </properties>

  <dependencies>
    <dependency>
      <groupId>dev.mailroom</groupId>
      <artifactId>mailroom-mongodb</artifactId>
    </dependency>
    <dependency>
      <groupId>dev.mailroom</groupId>
      <artifactId>mailroom-dynamodb</artifactId>
    </dependency>
    <dependency>
      <groupId>dev.mailroom</groupId>
      <artifactId>mailroom-postgres</artifactId>
    </dependency>
    <dependency>
      <groupId>dev.mailroom</groupId>
      <artifactId>mailroom-redis</artifactId>
    </dependency>
    <dependency>
      <groupId>dev.mailroom</groupId>
      <artifactId>mailroom-sns</artifactId>
    </dependency>
    <dependency>
      <groupId>dev.mailroom</groupId>
      <artifactId>mailroom-s3</artifactId>
    </dependency>
    <dependency>
      <groupId>dev.mailroom</groupId>
      <artifactId>mailroom-opentelemetry</artifactId>
    </dependency>
    <dependency>
      <groupId>dev.mailroom</groupId>
      <artifactId>mailroom-lambda</artifactId>
    </dependency>
    <!-- src/assembly/lambda.xml keeps what only the command line brings out of the Lambda jar. -->
    <dependency>
      <groupId>dev.mailroom</groupId>
      <artifactId>mailroom-cli</artifactId>
    </dependency>
  </dependencies>

  <build>
    <plugins>
      <plugin>
        <groupId>com.diffplug.spotless</groupId>
        <artifactId>spotless-maven-plugin</artifactId>
        <configuration>
          <java>
            <includes>
              <include>examples/*/src/**/*.java</include>
            </includes>
          </java>
        </configuration>
      </plugin>
      <plugin>
        <artifactId>maven-shade-plugin</artifactId>
        <version>3.6.2</version>
        <executions>
          <execution>
            <id>command-line</id>
            <goals>
              <goal>shade</goal>
            </goals>
            <configuration>
              <outputFile>${project.build.directory}/mailroom.jar</outputFile>
              <createDependencyReducedPom>false</createDependencyReducedPom>
              <filters>
                <filter>
                  <artifact>*:*</artifact>
                  <excludes>
                    <exclude>**/module-info.class</exclude>
                    <exclude>META-INF/*.SF</exclude>
                    <exclude>META-INF/*.DSA</exclude>
                    <exclude>META-INF/*.RSA</exclude>
                  </excludes>
                </filter>
              </filters>
              <transformers>
                <transformer implementation="org.apache.maven.plugins.shade.resource.ManifestResourceTransformer">
                  <mainClass>dev.mailroom.cli.Main</mainClass>
                  <manifestEntries>
                    <Implementation-Version>${project.version}</Implementation-Version>
                  </manifestEntries>
                </transformer>
                <transformer implementation="org.apache.maven.plugins.shade.resource.ServicesResourceTransformer"/>
                <transformer implementation="org.apache.maven.plugins.shade.resource.ApacheNoticeResourceTransformer"/>
                <transformer implementation="org.apache.maven.plugins.shade.resource.IncludeResourceTransformer">
                  <resource>META-INF/services/org.slf4j.spi.SLF4JServiceProvider</resource>
                  <file>src/assembly/org.slf4j.spi.SLF4JServiceProvider</file>
                </transformer>
                <transformer implementation="org.apache.maven.plugins.shade.resource.AppendingTransformer">
                  <resource>reference.conf</resource>
                </transformer>
              </transformers>
            </configuration>
          </execution>
        </executions>
      </plugin>
      <plugin>
        <artifactId>maven-assembly-plugin</artifactId>
        <version>3.8.0</version>
        <executions>
          <execution>
            <id>lambda</id>
            <phase>package</phase>
            <goals>
              <goal>single</goal>
            </goals>
            <configuration>
              <finalName>mailroom</finalName>
              <!-- Lambda runs as another user. In octal these are 644 and 755. -->
              <archiverConfig>
                <fileMode>420</fileMode>
                <directoryMode>493</directoryMode>
              </archiverConfig>
              <attach>false</attach>
              <descriptors>
                <descriptor>src/assembly/lambda.xml</descriptor>
              </descriptors>
            </configuration>
          </execution>
        </executions>
      </plugin>
    </plugins>
  </build>
</project>
