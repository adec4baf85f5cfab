AWSTemplateFormatVersion: "2010-09-09"
Transform: AWS::Serverless-2016-10-31
Description: Mailroom applies each message of a queue exactly once, and forwards the results.

Parameters:
  Worker:
    Type: String
    Default: shifts
    Description: The worker of the config file that reads the events queue.
  MongoDbSecret:
    Type: String
    Default: ""
    AllowedPattern: "[A-Za-z0-9/_+=.@-]*"
    Description: The name of a secret that holds a MongoDB URI. Leave it empty to use DynamoDB.
  PayloadBucket:
    Type: String
    Default: ""
    AllowedPattern: "([a-z0-9][a-z0-9.-]{1,61}[a-z0-9])?"
    Description: The name of an existing S3 bucket for largePayloads, if any. The config gets it as PAYLOAD_BUCKET.
  MaximumConcurrency:
    Type: Number
    Default: 5
    MinValue: 2
    MaxValue: 1000
    Description: The most invocations that work on the events queue at once. Keep it well below the account's limit, or a backlog starves the outbox function.
  AlarmTopic:
    Type: String
    Default: ""
    Description: The ARN of an SNS topic that alarms notify, if any.
  Empty:
    Type: String
    Default: ""
    AllowedValues: [""]
    Description: Leave this empty. It makes SAM publish new versions when other parameters change.

Conditions:
  OnDynamoDb: !Equals [!Ref MongoDbSecret, ""]
  HasBucket: !Not [!Equals [!Ref PayloadBucket, ""]]
  PipelineUploads: !And [!Condition HasBucket, !Not [!Condition OnDynamoDb]]
  Notifies: !Not [!Equals [!Ref AlarmTopic, ""]]

Globals:
  Function:
    CodeUri: target/mailroom-lambda.jar
    Runtime: java25
    Architectures: [arm64]
    MemorySize: 1024
    Timeout: 60
    AutoPublishAlias: live
    AutoPublishAliasAllProperties: true
    SnapStart:
      ApplyOn: PublishedVersions
    Environment:
      Variables:
        MAILROOM_CONFIG: config/mailroom.yaml
        # sam local invoke overrides only variables that are declared.
        MAILROOM_LOCAL: "false"
        MAILROOM_TABLE: !If [OnDynamoDb, !Ref Table, ""]
        MONGODB_SECRET: !Ref MongoDbSecret
        EVENTS_QUEUE: !Ref EventsQueue
        CHANGES_QUEUE: !Ref ChangesQueue
        PAYLOAD_BUCKET: !Ref PayloadBucket

Resources:
  EventsQueue:
    Type: AWS::SQS::Queue
    DeletionPolicy: RetainExceptOnCreate
    UpdateReplacePolicy: Retain
    Properties:
      SqsManagedSseEnabled: true
      MessageRetentionPeriod: 1209600
      # AWS recommends six times the function's time-out.
      VisibilityTimeout: 360
      RedrivePolicy:
        deadLetterTargetArn: !GetAtt EventsDeadLetters.Arn
        # Lambda cannot pause, so an outage uses up receives. These last four days.
        maxReceiveCount: 1000

  EventsDeadLetters:
    Type: AWS::SQS::Queue
    DeletionPolicy: RetainExceptOnCreate
    UpdateReplacePolicy: Retain
    Properties:
      SqsManagedSseEnabled: true
      MessageRetentionPeriod: 1209600

  ChangesQueue:
    Type: AWS::SQS::Queue
    DeletionPolicy: RetainExceptOnCreate
    UpdateReplacePolicy: Retain
    Properties:
      FifoQueue: true
      DeduplicationScope: messageGroup
      FifoThroughputLimit: perMessageGroupId
      SqsManagedSseEnabled: true
      MessageRetentionPeriod: 1209600
      VisibilityTimeout: 360
      RedrivePolicy:
        deadLetterTargetArn: !GetAtt ChangesDeadLetters.Arn
        maxReceiveCount: 1000

  ChangesDeadLetters:
    Type: AWS::SQS::Queue
    DeletionPolicy: RetainExceptOnCreate
    UpdateReplacePolicy: Retain
    Properties:
      FifoQueue: true
      SqsManagedSseEnabled: true
      MessageRetentionPeriod: 1209600

  Table:
    Type: AWS::DynamoDB::Table
    Condition: OnDynamoDb
    DeletionPolicy: RetainExceptOnCreate
    UpdateReplacePolicy: Retain
    Properties:
      BillingMode: PAY_PER_REQUEST
      AttributeDefinitions:
        - {AttributeName: _pk, AttributeType: S}
        - {AttributeName: _sk, AttributeType: S}
        - {AttributeName: _list, AttributeType: S}
        - {AttributeName: _order, AttributeType: S}
      KeySchema:
        - {AttributeName: _pk, KeyType: HASH}
        - {AttributeName: _sk, KeyType: RANGE}
      GlobalSecondaryIndexes:
        - IndexName: lists
          KeySchema:
            - {AttributeName: _list, KeyType: HASH}
            - {AttributeName: _order, KeyType: RANGE}
          Projection: {ProjectionType: KEYS_ONLY}
      StreamSpecification: {StreamViewType: KEYS_ONLY}
      TimeToLiveSpecification: {AttributeName: _expires, Enabled: true}
      SSESpecification: {SSEEnabled: true}
      PointInTimeRecoverySpecification: {PointInTimeRecoveryEnabled: true}

  PipelineFunction:
    Type: AWS::Serverless::Function
    Properties:
      Handler: dev.mailroom.lambda.PipelineHandler::handleRequest
      Role: !GetAtt PipelineRole.Arn
      # SAM publishes a version when a function's properties change, but reads parameters only in a
      # Description beside AutoPublishCodeSha256. Name there each parameter that the function uses.
      Description: !Sub "Runs the worker ${Worker}. MongoDbSecret=${MongoDbSecret} PayloadBucket=${PayloadBucket}"
      AutoPublishCodeSha256: !Ref Empty
      LoggingConfig: {LogGroup: !Ref PipelineLogs}
      Environment:
        Variables:
          MAILROOM_WORKER: !Ref Worker
      Events:
        Messages:
          Type: SQS
          Properties:
            Queue: !GetAtt EventsQueue.Arn
            BatchSize: 10
            ScalingConfig: {MaximumConcurrency: !Ref MaximumConcurrency}
            FunctionResponseTypes: [ReportBatchItemFailures]

  OutboxFunction:
    Type: AWS::Serverless::Function
    Properties:
      Handler: dev.mailroom.lambda.OutboxHandler::handleRequest
      Role: !GetAtt OutboxRole.Arn
      Description: !Sub "Forwards the outbox. MongoDbSecret=${MongoDbSecret} PayloadBucket=${PayloadBucket}"
      AutoPublishCodeSha256: !Ref Empty
      LoggingConfig: {LogGroup: !Ref OutboxLogs}
      Events:
        Sweep:
          Type: Schedule
          Properties:
            Schedule: rate(1 minute)

  OutboxStream:
    Type: AWS::Lambda::EventSourceMapping
    Condition: OnDynamoDb
    Properties:
      FunctionName: !Ref OutboxFunction.Alias
      EventSourceArn: !GetAtt Table.StreamArn
      StartingPosition: TRIM_HORIZON
      BatchSize: 100
      FunctionResponseTypes: [ReportBatchItemFailures]
      # A record that is stuck must not block its shard. It stays in the table for the sweep.
      MaximumRetryAttempts: 1
      FilterCriteria:
        Filters:
          - Pattern: '{"eventName": ["INSERT"], "dynamodb": {"Keys": {"_pk": {"S": [{"prefix": "mailroom_outbox#"}]}}}}'

  PipelineRole:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement:
          - {Effect: Allow, Principal: {Service: lambda.amazonaws.com}, Action: "sts:AssumeRole"}
      Policies:
        - PolicyName: pipeline
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - Effect: Allow
                Action: ["logs:CreateLogStream", "logs:PutLogEvents"]
                Resource: !GetAtt PipelineLogs.Arn
              - Effect: Allow
                Action: ["sqs:ReceiveMessage", "sqs:DeleteMessage", "sqs:GetQueueAttributes"]
                Resource: !GetAtt EventsQueue.Arn
              - !If
                - OnDynamoDb
                - Effect: Allow
                  Action:
                    - dynamodb:DescribeTable
                    - dynamodb:GetItem
                    - dynamodb:PutItem
                    - dynamodb:UpdateItem
                    - dynamodb:DeleteItem
                    - dynamodb:ConditionCheckItem
                    # After a topic's queue is replaced, the worker looks for unsent records.
                    - dynamodb:Query
                  Resource: [!GetAtt Table.Arn, !Sub "${Table.Arn}/index/lists"]
                - Effect: Allow
                  Action: ["secretsmanager:GetSecretValue"]
                  Resource: !Sub arn:${AWS::Partition}:secretsmanager:${AWS::Region}:${AWS::AccountId}:secret:${MongoDbSecret}-??????
              # Mailroom refuses a record that is too large for its queue before it commits.
              - Effect: Allow
                Action: ["sqs:GetQueueAttributes"]
                Resource: !GetAtt ChangesQueue.Arn
              # MongoDB cannot trigger the outbox function, so this function sends what it commits.
              - !If
                - OnDynamoDb
                - !Ref AWS::NoValue
                - Effect: Allow
                  Action: ["sqs:SendMessage"]
                  Resource: !GetAtt ChangesQueue.Arn
        - !If
          - HasBucket
          - PolicyName: read-payloads
            PolicyDocument:
              Version: "2012-10-17"
              Statement:
                - Effect: Allow
                  Action: ["s3:GetObject"]
                  Resource: !Sub arn:${AWS::Partition}:s3:::${PayloadBucket}/*
                # Without this, S3 reports a missing object as denied, which is an outage.
                - Effect: Allow
                  Action: ["s3:ListBucket"]
                  Resource: !Sub arn:${AWS::Partition}:s3:::${PayloadBucket}
          - !Ref AWS::NoValue
        - !If
          - PipelineUploads
          - PolicyName: write-payloads
            PolicyDocument:
              Version: "2012-10-17"
              Statement:
                - Effect: Allow
                  Action: ["s3:PutObject"]
                  Resource: !Sub arn:${AWS::Partition}:s3:::${PayloadBucket}/mailroom/*
          - !Ref AWS::NoValue

  OutboxRole:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement:
          - {Effect: Allow, Principal: {Service: lambda.amazonaws.com}, Action: "sts:AssumeRole"}
      Policies:
        - PolicyName: outbox
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - Effect: Allow
                Action: ["logs:CreateLogStream", "logs:PutLogEvents"]
                Resource: !GetAtt OutboxLogs.Arn
              - Effect: Allow
                Action: ["sqs:SendMessage"]
                Resource: !GetAtt ChangesQueue.Arn
              - !If
                - OnDynamoDb
                - Effect: Allow
                  Action: ["dynamodb:Query", "dynamodb:GetItem", "dynamodb:PutItem", "dynamodb:UpdateItem", "dynamodb:DeleteItem"]
                  Resource: [!GetAtt Table.Arn, !Sub "${Table.Arn}/index/lists"]
                - Effect: Allow
                  Action: ["secretsmanager:GetSecretValue"]
                  Resource: !Sub arn:${AWS::Partition}:secretsmanager:${AWS::Region}:${AWS::AccountId}:secret:${MongoDbSecret}-??????
              - !If
                - OnDynamoDb
                - Effect: Allow
                  Action:
                    - dynamodb:DescribeStream
                    - dynamodb:GetRecords
                    - dynamodb:GetShardIterator
                    - dynamodb:ListStreams
                  Resource: !GetAtt Table.StreamArn
                - !Ref AWS::NoValue
        - !If
          - HasBucket
          - PolicyName: write-payloads
            PolicyDocument:
              Version: "2012-10-17"
              Statement:
                - Effect: Allow
                  Action: ["s3:PutObject"]
                  Resource: !Sub arn:${AWS::Partition}:s3:::${PayloadBucket}/mailroom/*
                # The relay uploads only the bodies that are over the queue's size limit.
                - Effect: Allow
                  Action: ["sqs:GetQueueAttributes"]
                  Resource: !GetAtt ChangesQueue.Arn
          - !Ref AWS::NoValue

  PipelineLogs:
    Type: AWS::Logs::LogGroup
    DeletionPolicy: Delete
    UpdateReplacePolicy: Delete
    Properties:
      RetentionInDays: 30

  OutboxLogs:
    Type: AWS::Logs::LogGroup
    DeletionPolicy: Delete
    UpdateReplacePolicy: Delete
    Properties:
      RetentionInDays: 30

  FailedAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: Messages have moved to failed.
      Namespace: Mailroom
      MetricName: Failed
      Dimensions:
        - {Name: FunctionName, Value: !Ref PipelineFunction}
      Statistic: Sum
      Period: 300
      EvaluationPeriods: 1
      ComparisonOperator: GreaterThanThreshold
      Threshold: 0
      TreatMissingData: notBreaching
      AlarmActions: !If [Notifies, [!Ref AlarmTopic], !Ref AWS::NoValue]

  RefusedAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: Outbox records that their destination refused have moved to failed.
      Namespace: Mailroom
      MetricName: Failed
      Dimensions:
        - {Name: FunctionName, Value: !Ref OutboxFunction}
      Statistic: Sum
      Period: 300
      EvaluationPeriods: 1
      ComparisonOperator: GreaterThanThreshold
      Threshold: 0
      TreatMissingData: notBreaching
      AlarmActions: !If [Notifies, [!Ref AlarmTopic], !Ref AWS::NoValue]

  OutboxAgeAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: An outbox record has waited over five minutes, or the sweep is not running.
      Namespace: Mailroom
      MetricName: OutboxAgeSeconds
      Dimensions:
        - {Name: FunctionName, Value: !Ref OutboxFunction}
      Statistic: Maximum
      Period: 300
      EvaluationPeriods: 2
      ComparisonOperator: GreaterThanThreshold
      Threshold: 300
      TreatMissingData: breaching
      AlarmActions: !If [Notifies, [!Ref AlarmTopic], !Ref AWS::NoValue]

  EventsDeadLettersAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: The events queue has dead letters.
      Namespace: AWS/SQS
      MetricName: ApproximateNumberOfMessagesVisible
      Dimensions:
        - {Name: QueueName, Value: !GetAtt EventsDeadLetters.QueueName}
      Statistic: Maximum
      Period: 300
      EvaluationPeriods: 1
      ComparisonOperator: GreaterThanThreshold
      Threshold: 0
      TreatMissingData: notBreaching
      AlarmActions: !If [Notifies, [!Ref AlarmTopic], !Ref AWS::NoValue]

  ChangesDeadLettersAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: The changes queue has dead letters.
      Namespace: AWS/SQS
      MetricName: ApproximateNumberOfMessagesVisible
      Dimensions:
        - {Name: QueueName, Value: !GetAtt ChangesDeadLetters.QueueName}
      Statistic: Maximum
      Period: 300
      EvaluationPeriods: 1
      ComparisonOperator: GreaterThanThreshold
      Threshold: 0
      TreatMissingData: notBreaching
      AlarmActions: !If [Notifies, [!Ref AlarmTopic], !Ref AWS::NoValue]

  Dashboard:
    Type: AWS::CloudWatch::Dashboard
    Properties:
      DashboardBody: !Sub |
        {
          "widgets": [
            {"type": "metric", "width": 12, "height": 6, "properties": {
              "title": "Messages", "region": "${AWS::Region}", "stat": "Sum", "period": 60, "metrics": [
                ["Mailroom", "Received", "FunctionName", "${PipelineFunction}"],
                ["Mailroom", "Done", "FunctionName", "${PipelineFunction}"],
                ["Mailroom", "Repeated", "FunctionName", "${PipelineFunction}"],
                ["Mailroom", "Late", "FunctionName", "${PipelineFunction}"],
                ["Mailroom", "Retried", "FunctionName", "${PipelineFunction}"],
                ["Mailroom", "Failed", "FunctionName", "${PipelineFunction}"]]}},
            {"type": "metric", "width": 12, "height": 6, "properties": {
              "title": "Times, p99 (ms)", "region": "${AWS::Region}", "stat": "p99", "period": 60, "metrics": [
                ["Mailroom", "HandlerTime", "FunctionName", "${PipelineFunction}"],
                ["Mailroom", "CommitTime", "FunctionName", "${PipelineFunction}"]]}},
            {"type": "metric", "width": 12, "height": 6, "properties": {
              "title": "Message age, p99 (ms)", "region": "${AWS::Region}", "stat": "p99", "period": 60, "metrics": [
                ["Mailroom", "MessageAge", "FunctionName", "${PipelineFunction}"]]}},
            {"type": "metric", "width": 12, "height": 6, "properties": {
              "title": "Oldest outbox record (s)", "region": "${AWS::Region}", "stat": "Maximum", "period": 60, "metrics": [
                ["Mailroom", "OutboxAgeSeconds", "FunctionName", "${OutboxFunction}"]]}},
            {"type": "metric", "width": 12, "height": 6, "properties": {
              "title": "Queues", "region": "${AWS::Region}", "stat": "Maximum", "period": 60, "metrics": [
                ["AWS/SQS", "ApproximateNumberOfMessagesVisible", "QueueName", "${EventsQueue.QueueName}"],
                ["AWS/SQS", "ApproximateNumberOfMessagesVisible", "QueueName", "${EventsDeadLetters.QueueName}"],
                ["AWS/SQS", "ApproximateNumberOfMessagesVisible", "QueueName", "${ChangesQueue.QueueName}"],
                ["AWS/SQS", "ApproximateNumberOfMessagesVisible", "QueueName", "${ChangesDeadLetters.QueueName}"]]}}
          ]
        }

Outputs:
  EventsQueueUrl:
    Description: Send events here.
    Value: !Ref EventsQueue
  ChangesQueueUrl:
    Description: Published results arrive here.
    Value: !Ref ChangesQueue
  TableName:
    Condition: OnDynamoDb
    Value: !Ref Table
