AWSTemplateFormatVersion: "2010-09-09"
Transform: AWS::Serverless-2016-10-31
Description: Ontact, a runtime for actions declared in an ontology. See docs/aws.md.

Parameters:
  GraphQueryUrl:
    Description: The SPARQL query endpoint.
    Type: String
    AllowedPattern: https?://.+
  GraphUpdateUrl:
    Description: The SPARQL update endpoint.
    Type: String
    AllowedPattern: https?://.+
  NeptuneClusterResourceId:
    Description: Such as cluster-ABC123. If set, requests to the graph are signed with SigV4.
    Type: String
    Default: ""
  GraphSecretArn:
    Description: The full ARN of a secret whose text is the graph's password or bearer token.
    Type: String
    Default: ""
  GraphUsername:
    Description: If set, the graph's secret is this user's password.
    Type: String
    Default: ""
  AuthIssuer:
    Description: The OIDC issuer. Overrides the project's.
    Type: String
    Default: ""
  AuthAudience:
    Description: The audience that tokens must name. Overrides the project's.
    Type: String
    Default: ""
  AuthClientId:
    Description: The public client as which the console signs people in. Overrides the project's.
    Type: String
    Default: ""
  AuthRolesClaim:
    Description: The claim that holds a caller's roles. Overrides the project's.
    Type: String
    Default: ""
  SystemUrls:
    Description: NAME=URL pairs between commas. They override the project's URLs.
    Type: String
    Default: ""
    AllowedPattern: "( *[^=, ]+=https?://[^,]+(,|$))*"
  EventSources:
    Description: The sources, between commas, whose EventBridge events go to the project's triggers.
    Type: String
    Default: ""
  EventBusName:
    Description: The bus that carries them.
    Type: String
    Default: default
  PublicUrl:
    Description: Where people reach the API, for the links in notices. Set it if that is a custom domain.
    Type: String
    Default: ""
  SnapshotPath:
    Description: The compiled project, relative to each function's package.
    Type: String
    Default: ontact.snapshot
  EndpointType:
    Type: String
    Default: REGIONAL
    AllowedValues: [REGIONAL, EDGE]
  SubnetIds:
    Description: Private subnets for the functions, between commas. With none, they run outside any VPC.
    Type: String
    Default: ""
  SecurityGroupIds:
    Description: The functions' security groups, between commas. Needed with SubnetIds.
    Type: String
    Default: ""
  MemorySize:
    Type: Number
    Default: 1024
    MinValue: 256
    MaxValue: 10240
  WorkerTimeout:
    Description: Seconds for one turn of dispatch or compensate. A system's timeout must be 7 s shorter.
    Type: String
    Default: "300"
    AllowedValues: ["60", "300", "900"]
  Concurrency:
    Description: The most instances of dispatch for each of its queues. A fifth as many are reserved for compensate.
    Type: String
    Default: "50"
    AllowedValues: ["10", "50", "250", "1000"]
  LogRetentionDays:
    Type: Number
    Default: 90
    AllowedValues: [1, 3, 5, 7, 14, 30, 60, 90, 120, 150, 180, 365, 400, 545, 731, 1096, 1827, 3653]
  AlarmTopicArn:
    Description: An SNS topic that the alarms notify.
    Type: String
    Default: ""

Rules:
  WholeVpc:
    RuleCondition: !Not [!Equals [!Ref SubnetIds, ""]]
    Assertions:
      - Assert: !Not [!Equals [!Ref SecurityGroupIds, ""]]
        AssertDescription: SubnetIds needs SecurityGroupIds.

Mappings:
  # Six times the function's timeout, as Lambda advises.
  ByWorkerTimeout:
    "60": { Visibility: 360 }
    "300": { Visibility: 1800 }
    "900": { Visibility: 5400 }
  ByConcurrency:
    "10": { Dispatch: 10, Compensate: 2 }
    "50": { Dispatch: 50, Compensate: 10 }
    "250": { Dispatch: 250, Compensate: 50 }
    "1000": { Dispatch: 1000, Compensate: 200 }

Conditions:
  InVpc: !And [!Not [!Equals [!Ref SubnetIds, ""]], !Not [!Equals [!Ref SecurityGroupIds, ""]]]
  OnNeptune: !Not [!Equals [!Ref NeptuneClusterResourceId, ""]]
  HasGraphSecret: !Not [!Equals [!Ref GraphSecretArn, ""]]
  HasPublicUrl: !Not [!Equals [!Ref PublicUrl, ""]]
  HasEventSources: !Not [!Equals [!Ref EventSources, ""]]
  HasAlarmTopic: !Not [!Equals [!Ref AlarmTopicArn, ""]]

Globals:
  Function:
    Runtime: provided.al2023
    Handler: bootstrap
    Architectures: [x86_64]
    MemorySize: !Ref MemorySize
    LoggingConfig:
      LogGroup: !Ref Logs
    VpcConfig: !If
      - InVpc
      - SubnetIds: !Split [",", !Ref SubnetIds]
        SecurityGroupIds: !Split [",", !Ref SecurityGroupIds]
      - !Ref AWS::NoValue
    Environment:
      Variables:
        ONTACT_SNAPSHOT: !Ref SnapshotPath
        ONTACT_TABLE: !Ref Table
        ONTACT_QUEUE_WORK_URL: !Ref WorkQueue
        ONTACT_QUEUE_HUMAN_URL: !Ref HumanQueue
        ONTACT_QUEUE_HEALING_URL: !Ref HealingQueue
        ONTACT_QUEUE_COMPENSATION_URL: !Ref CompensationQueue
        ONTACT_SECRETS_PREFIX: !Sub ontact/${AWS::StackName}/
        ONTACT_GRAPH_QUERY_URL: !Ref GraphQueryUrl
        ONTACT_GRAPH_UPDATE_URL: !Ref GraphUpdateUrl
        ONTACT_GRAPH_SIGV4: !If [OnNeptune, "true", "false"]
        ONTACT_GRAPH_SECRET: !Ref GraphSecretArn
        ONTACT_GRAPH_USERNAME: !Ref GraphUsername
        ONTACT_AUTH_ISSUER: !Ref AuthIssuer
        ONTACT_AUTH_AUDIENCE: !Ref AuthAudience
        ONTACT_AUTH_CLIENT_ID: !Ref AuthClientId
        ONTACT_AUTH_ROLES_CLAIM: !Ref AuthRolesClaim
        ONTACT_SYSTEMS: !Ref SystemUrls
        ONTACT_METRICS_NAMESPACE: !Sub Ontact/${AWS::StackName}
        ONTACT_WORKER_TIMEOUT: !Ref WorkerTimeout

Resources:
  Api:
    Type: AWS::Serverless::Api
    Properties:
      StageName: api
      # Without a version, SAM adds a second stage.
      OpenApiVersion: 3.0.1
      EndpointConfiguration:
        Type: !Ref EndpointType
      BinaryMediaTypes: ["*/*"]

  # Functions

  InvokeFunction:
    Type: AWS::Serverless::Function
    Properties:
      CodeUri: target/lambda/invoke/
      Role: !GetAtt InvokeRole.Arn
      Timeout: 30
      RecursiveLoop: Allow
      Events:
        # Each method is named, since MiniStack doesn't import ANY.
        Root: { Type: Api, Properties: { RestApiId: !Ref Api, Method: GET, Path: "/" } }
        Get: { Type: Api, Properties: { RestApiId: !Ref Api, Method: GET, Path: "/{proxy+}" } }
        Post: { Type: Api, Properties: { RestApiId: !Ref Api, Method: POST, Path: "/{proxy+}" } }
        Put: { Type: Api, Properties: { RestApiId: !Ref Api, Method: PUT, Path: "/{proxy+}" } }
        Patch: { Type: Api, Properties: { RestApiId: !Ref Api, Method: PATCH, Path: "/{proxy+}" } }
        Delete: { Type: Api, Properties: { RestApiId: !Ref Api, Method: DELETE, Path: "/{proxy+}" } }

  ValidateFunction:
    Type: AWS::Serverless::Function
    Properties:
      CodeUri: target/lambda/validate/
      Role: !GetAtt ValidateRole.Arn
      Timeout: 30
      Events:
        Validate:
          Type: Api
          Properties: { RestApiId: !Ref Api, Method: POST, Path: "/v1/actions/{action}/validate" }

  DispatchFunction:
    Type: AWS::Serverless::Function
    Properties:
      CodeUri: target/lambda/dispatch/
      Role: !GetAtt DispatchRole.Arn
      Environment:
        Variables:
          ONTACT_PUBLIC_URL: !If
            - HasPublicUrl
            - !Ref PublicUrl
            - !Sub https://${Api}.execute-api.${AWS::Region}.${AWS::URLSuffix}/api
      Timeout: !Ref WorkerTimeout
      # A run hands over to itself through a queue, which Lambda would stop after 16 hops.
      RecursiveLoop: Allow
      Events:
        Work:
          Type: SQS
          Properties:
            Queue: !GetAtt WorkQueue.Arn
            BatchSize: 10
            FunctionResponseTypes: [ReportBatchItemFailures]
            ScalingConfig: { MaximumConcurrency: !FindInMap [ByConcurrency, !Ref Concurrency, Dispatch] }
        Human:
          Type: SQS
          Properties:
            Queue: !GetAtt HumanQueue.Arn
            BatchSize: 10
            FunctionResponseTypes: [ReportBatchItemFailures]
            ScalingConfig: { MaximumConcurrency: !FindInMap [ByConcurrency, !Ref Concurrency, Dispatch] }
        Healing:
          Type: SQS
          Properties:
            Queue: !GetAtt HealingQueue.Arn
            BatchSize: 10
            FunctionResponseTypes: [ReportBatchItemFailures]
            ScalingConfig: { MaximumConcurrency: !FindInMap [ByConcurrency, !Ref Concurrency, Dispatch] }
        Events:
          Type: SQS
          Properties:
            Queue: !GetAtt EventsQueue.Arn
            BatchSize: 10
            FunctionResponseTypes: [ReportBatchItemFailures]
            ScalingConfig: { MaximumConcurrency: !FindInMap [ByConcurrency, !Ref Concurrency, Dispatch] }
        Sweep:
          Type: Schedule
          Properties:
            Schedule: rate(1 minute)
            Input: '{"sweep": true}'

  CompensateFunction:
    Type: AWS::Serverless::Function
    Properties:
      CodeUri: target/lambda/compensate/
      Role: !GetAtt CompensateRole.Arn
      Timeout: !Ref WorkerTimeout
      RecursiveLoop: Allow
      ReservedConcurrentExecutions: !FindInMap [ByConcurrency, !Ref Concurrency, Compensate]
      Events:
        Compensation:
          Type: SQS
          Properties:
            Queue: !GetAtt CompensationQueue.Arn
            BatchSize: 10
            FunctionResponseTypes: [ReportBatchItemFailures]
            ScalingConfig: { MaximumConcurrency: !FindInMap [ByConcurrency, !Ref Concurrency, Compensate] }

  # Rights. SAM's own roles would reach every queue and log group in the account.

  BasePolicy:
    Type: AWS::IAM::ManagedPolicy
    Properties:
      Description: Write logs and read the graph.
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Action: [logs:CreateLogStream, logs:PutLogEvents]
            Resource: !GetAtt Logs.Arn
          - !If
            - OnNeptune
            - Effect: Allow
              Action: neptune-db:ReadDataViaQuery
              Resource: !Sub arn:${AWS::Partition}:neptune-db:${AWS::Region}:${AWS::AccountId}:${NeptuneClusterResourceId}/*
            - !Ref AWS::NoValue
          - !If
            - HasGraphSecret
            - Effect: Allow
              Action: secretsmanager:GetSecretValue
              Resource: !Ref GraphSecretArn
            - !Ref AWS::NoValue
          - !If
            - InVpc
            - Effect: Allow
              Action:
                - ec2:AssignPrivateIpAddresses
                - ec2:CreateNetworkInterface
                - ec2:DeleteNetworkInterface
                - ec2:DescribeNetworkInterfaces
                - ec2:DescribeSubnets
                - ec2:UnassignPrivateIpAddresses
              Resource: "*"
            - !Ref AWS::NoValue
          # Those are for Lambda itself, not for the function's code.
          - Effect: Deny
            Action: ec2:*
            Resource: "*"
            Condition:
              "Null": { lambda:SourceFunctionArn: "false" }

  RunPolicy:
    Type: AWS::IAM::ManagedPolicy
    Properties:
      Description: Advance runs.
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Action: [dynamodb:GetItem, dynamodb:BatchGetItem, dynamodb:PutItem, dynamodb:DeleteItem]
            Resource: !GetAtt Table.Arn
          - Effect: Allow
            Action: dynamodb:Query
            Resource: !Sub ${Table.Arn}/index/*
          - Effect: Allow
            Action: sqs:SendMessage
            Resource:
              - !GetAtt WorkQueue.Arn
              - !GetAtt HumanQueue.Arn
              - !GetAtt HealingQueue.Arn
              - !GetAtt CompensationQueue.Arn
          - Effect: Allow
            Action: secretsmanager:GetSecretValue
            Resource: !Sub arn:${AWS::Partition}:secretsmanager:${AWS::Region}:${AWS::AccountId}:secret:ontact/${AWS::StackName}/*
          - !If
            - OnNeptune
            - Effect: Allow
              Action: [neptune-db:WriteDataViaQuery, neptune-db:DeleteDataViaQuery]
              Resource: !Sub arn:${AWS::Partition}:neptune-db:${AWS::Region}:${AWS::AccountId}:${NeptuneClusterResourceId}/*
            - !Ref AWS::NoValue

  InvokeRole:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement: [{ Effect: Allow, Action: sts:AssumeRole, Principal: { Service: lambda.amazonaws.com } }]
      ManagedPolicyArns: [!Ref BasePolicy, !Ref RunPolicy]

  ValidateRole:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement: [{ Effect: Allow, Action: sts:AssumeRole, Principal: { Service: lambda.amazonaws.com } }]
      ManagedPolicyArns: [!Ref BasePolicy]

  DispatchRole:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement: [{ Effect: Allow, Action: sts:AssumeRole, Principal: { Service: lambda.amazonaws.com } }]
      ManagedPolicyArns: [!Ref BasePolicy, !Ref RunPolicy]
      Policies:
        - PolicyName: receive
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - Effect: Allow
                Action: [sqs:ReceiveMessage, sqs:DeleteMessage, sqs:GetQueueAttributes]
                Resource: [!GetAtt WorkQueue.Arn, !GetAtt HumanQueue.Arn, !GetAtt HealingQueue.Arn, !GetAtt EventsQueue.Arn]

  CompensateRole:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement: [{ Effect: Allow, Action: sts:AssumeRole, Principal: { Service: lambda.amazonaws.com } }]
      ManagedPolicyArns: [!Ref BasePolicy, !Ref RunPolicy]
      Policies:
        - PolicyName: receive
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - Effect: Allow
                Action: [sqs:ReceiveMessage, sqs:DeleteMessage, sqs:GetQueueAttributes]
                Resource: [!GetAtt CompensationQueue.Arn]

  # The store. Its layout is that of shared/aws/src/store/row.rs.

  Table:
    Type: AWS::DynamoDB::Table
    DeletionPolicy: Retain
    UpdateReplacePolicy: Retain
    Properties:
      BillingMode: PAY_PER_REQUEST
      SSESpecification: { SSEEnabled: true }
      PointInTimeRecoverySpecification: { PointInTimeRecoveryEnabled: true }
      TimeToLiveSpecification: { AttributeName: ttl, Enabled: true }
      KeySchema: [{ AttributeName: pk, KeyType: HASH }]
      AttributeDefinitions:
        - { AttributeName: pk, AttributeType: S }
        - { AttributeName: due_group, AttributeType: S }
        - { AttributeName: due_order, AttributeType: S }
        - { AttributeName: recent_group, AttributeType: S }
        - { AttributeName: recent_order, AttributeType: S }
        - { AttributeName: status_group, AttributeType: S }
        - { AttributeName: status_order, AttributeType: S }
        - { AttributeName: owner_group, AttributeType: S }
        - { AttributeName: owner_order, AttributeType: S }
        - { AttributeName: subject_group, AttributeType: S }
        - { AttributeName: subject_order, AttributeType: S }
        - { AttributeName: action_group, AttributeType: S }
        - { AttributeName: action_order, AttributeType: S }
      GlobalSecondaryIndexes:
        - IndexName: due
          KeySchema: [{ AttributeName: due_group, KeyType: HASH }, { AttributeName: due_order, KeyType: RANGE }]
          Projection: { ProjectionType: KEYS_ONLY }
        - IndexName: recent
          KeySchema: [{ AttributeName: recent_group, KeyType: HASH }, { AttributeName: recent_order, KeyType: RANGE }]
          Projection: { ProjectionType: KEYS_ONLY }
        - IndexName: status
          KeySchema: [{ AttributeName: status_group, KeyType: HASH }, { AttributeName: status_order, KeyType: RANGE }]
          Projection: { ProjectionType: KEYS_ONLY }
        - IndexName: owner
          KeySchema: [{ AttributeName: owner_group, KeyType: HASH }, { AttributeName: owner_order, KeyType: RANGE }]
          Projection: { ProjectionType: KEYS_ONLY }
        - IndexName: subject
          KeySchema: [{ AttributeName: subject_group, KeyType: HASH }, { AttributeName: subject_order, KeyType: RANGE }]
          Projection: { ProjectionType: KEYS_ONLY }
        - IndexName: action
          KeySchema: [{ AttributeName: action_group, KeyType: HASH }, { AttributeName: action_order, KeyType: RANGE }]
          Projection: { ProjectionType: KEYS_ONLY }

  # Queues

  WorkQueue:
    Type: AWS::SQS::Queue
    Properties:
      SqsManagedSseEnabled: true
      VisibilityTimeout: !FindInMap [ByWorkerTimeout, !Ref WorkerTimeout, Visibility]
      RedrivePolicy: { deadLetterTargetArn: !GetAtt WorkDeadLetters.Arn, maxReceiveCount: 5 }

  WorkDeadLetters:
    Type: AWS::SQS::Queue
    Properties: { SqsManagedSseEnabled: true, MessageRetentionPeriod: 1209600 }

  HumanQueue:
    Type: AWS::SQS::Queue
    Properties:
      SqsManagedSseEnabled: true
      VisibilityTimeout: !FindInMap [ByWorkerTimeout, !Ref WorkerTimeout, Visibility]
      RedrivePolicy: { deadLetterTargetArn: !GetAtt HumanDeadLetters.Arn, maxReceiveCount: 5 }

  HumanDeadLetters:
    Type: AWS::SQS::Queue
    Properties: { SqsManagedSseEnabled: true, MessageRetentionPeriod: 1209600 }

  HealingQueue:
    Type: AWS::SQS::Queue
    Properties:
      SqsManagedSseEnabled: true
      VisibilityTimeout: !FindInMap [ByWorkerTimeout, !Ref WorkerTimeout, Visibility]
      RedrivePolicy: { deadLetterTargetArn: !GetAtt HealingDeadLetters.Arn, maxReceiveCount: 5 }

  HealingDeadLetters:
    Type: AWS::SQS::Queue
    Properties: { SqsManagedSseEnabled: true, MessageRetentionPeriod: 1209600 }

  CompensationQueue:
    Type: AWS::SQS::Queue
    Properties:
      SqsManagedSseEnabled: true
      VisibilityTimeout: !FindInMap [ByWorkerTimeout, !Ref WorkerTimeout, Visibility]
      RedrivePolicy: { deadLetterTargetArn: !GetAtt CompensationDeadLetters.Arn, maxReceiveCount: 5 }

  CompensationDeadLetters:
    Type: AWS::SQS::Queue
    Properties: { SqsManagedSseEnabled: true, MessageRetentionPeriod: 1209600 }

  # Events from outside. Unlike a nudge, one that is lost can't be found again, so EventBridge's are queued too.

  EventsQueue:
    Type: AWS::SQS::Queue
    Properties:
      SqsManagedSseEnabled: true
      MessageRetentionPeriod: 604800
      VisibilityTimeout: !FindInMap [ByWorkerTimeout, !Ref WorkerTimeout, Visibility]
      RedrivePolicy: { deadLetterTargetArn: !GetAtt EventsDeadLetters.Arn, maxReceiveCount: 5 }

  EventsDeadLetters:
    Type: AWS::SQS::Queue
    Properties: { SqsManagedSseEnabled: true, MessageRetentionPeriod: 1209600 }

  EventsRule:
    Type: AWS::Events::Rule
    Condition: HasEventSources
    Properties:
      EventBusName: !Ref EventBusName
      EventPattern:
        source: !Split [",", !Ref EventSources]
      Targets: [{ Id: events, Arn: !GetAtt EventsQueue.Arn }]

  EventsQueuePolicy:
    Type: AWS::SQS::QueuePolicy
    Condition: HasEventSources
    Properties:
      Queues: [!Ref EventsQueue]
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Principal: { Service: events.amazonaws.com }
            Action: sqs:SendMessage
            Resource: !GetAtt EventsQueue.Arn
            Condition:
              ArnEquals: { aws:SourceArn: !GetAtt EventsRule.Arn }

  # Logs and alarms

  Logs:
    Type: AWS::Logs::LogGroup
    Properties:
      RetentionInDays: !Ref LogRetentionDays

  AttentionMetric:
    Type: AWS::Logs::MetricFilter
    Properties:
      LogGroupName: !Ref Logs
      FilterPattern: "{ $.attention IS TRUE }"
      MetricTransformations:
        - { MetricNamespace: !Sub "Ontact/${AWS::StackName}", MetricName: Attention, MetricValue: "1" }

  OverdueMetric:
    Type: AWS::Logs::MetricFilter
    Properties:
      LogGroupName: !Ref Logs
      FilterPattern: "{ $.overdue_seconds >= 0 }"
      MetricTransformations:
        - { MetricNamespace: !Sub "Ontact/${AWS::StackName}", MetricName: Overdue, MetricValue: $.overdue_seconds }

  AttentionAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: A call's outcome is unknown, or its undo failed. Answer its task (ontact tasks).
      Namespace: !Sub Ontact/${AWS::StackName}
      MetricName: Attention
      Statistic: Sum
      Period: 60
      EvaluationPeriods: 1
      ComparisonOperator: GreaterThanThreshold
      Threshold: 0
      TreatMissingData: notBreaching
      AlarmActions: !If [HasAlarmTopic, [!Ref AlarmTopicArn], !Ref AWS::NoValue]

  OverdueAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: Work is more than five minutes late, or the sweeper has stopped. Read dispatch's logs.
      Namespace: !Sub Ontact/${AWS::StackName}
      MetricName: Overdue
      Statistic: Maximum
      Period: 300
      EvaluationPeriods: 2
      ComparisonOperator: GreaterThanThreshold
      Threshold: 300
      TreatMissingData: breaching
      AlarmActions: !If [HasAlarmTopic, [!Ref AlarmTopicArn], !Ref AWS::NoValue]

  WorkDeadLetterAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: A message failed five times. Find its id in the logs, mend the cause, and purge the queue.
      Namespace: AWS/SQS
      MetricName: ApproximateNumberOfMessagesVisible
      Dimensions: [{ Name: QueueName, Value: !GetAtt WorkDeadLetters.QueueName }]
      Statistic: Maximum
      Period: 300
      EvaluationPeriods: 1
      ComparisonOperator: GreaterThanThreshold
      Threshold: 0
      TreatMissingData: notBreaching
      AlarmActions: !If [HasAlarmTopic, [!Ref AlarmTopicArn], !Ref AWS::NoValue]

  HumanDeadLetterAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: A message failed five times. Find its id in the logs, mend the cause, and purge the queue.
      Namespace: AWS/SQS
      MetricName: ApproximateNumberOfMessagesVisible
      Dimensions: [{ Name: QueueName, Value: !GetAtt HumanDeadLetters.QueueName }]
      Statistic: Maximum
      Period: 300
      EvaluationPeriods: 1
      ComparisonOperator: GreaterThanThreshold
      Threshold: 0
      TreatMissingData: notBreaching
      AlarmActions: !If [HasAlarmTopic, [!Ref AlarmTopicArn], !Ref AWS::NoValue]

  HealingDeadLetterAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: A message failed five times. Find its id in the logs, mend the cause, and purge the queue.
      Namespace: AWS/SQS
      MetricName: ApproximateNumberOfMessagesVisible
      Dimensions: [{ Name: QueueName, Value: !GetAtt HealingDeadLetters.QueueName }]
      Statistic: Maximum
      Period: 300
      EvaluationPeriods: 1
      ComparisonOperator: GreaterThanThreshold
      Threshold: 0
      TreatMissingData: notBreaching
      AlarmActions: !If [HasAlarmTopic, [!Ref AlarmTopicArn], !Ref AWS::NoValue]

  CompensationDeadLetterAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: A message failed five times. Find its id in the logs, mend the cause, and purge the queue.
      Namespace: AWS/SQS
      MetricName: ApproximateNumberOfMessagesVisible
      Dimensions: [{ Name: QueueName, Value: !GetAtt CompensationDeadLetters.QueueName }]
      Statistic: Maximum
      Period: 300
      EvaluationPeriods: 1
      ComparisonOperator: GreaterThanThreshold
      Threshold: 0
      TreatMissingData: notBreaching
      AlarmActions: !If [HasAlarmTopic, [!Ref AlarmTopicArn], !Ref AWS::NoValue]

  EventsDeadLetterAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: An event failed five times. Find its message's id in the logs, mend the cause, and redrive it.
      Namespace: AWS/SQS
      MetricName: ApproximateNumberOfMessagesVisible
      Dimensions: [{ Name: QueueName, Value: !GetAtt EventsDeadLetters.QueueName }]
      Statistic: Maximum
      Period: 300
      EvaluationPeriods: 1
      ComparisonOperator: GreaterThanThreshold
      Threshold: 0
      TreatMissingData: notBreaching
      AlarmActions: !If [HasAlarmTopic, [!Ref AlarmTopicArn], !Ref AWS::NoValue]

Outputs:
  Url:
    Description: The value for ONTACT_URL.
    Value: !Sub https://${Api}.execute-api.${AWS::Region}.${AWS::URLSuffix}/api
  ApiId:
    Value: !Ref Api
  SecretsPrefix:
    Description: Starts the name of each of the project's secrets.
    Value: !Sub ontact/${AWS::StackName}/
  EventsQueueUrl:
    Description: Takes CloudEvents and EventBridge events for the project's triggers.
    Value: !Ref EventsQueue
  TableName:
    Value: !Ref Table
  LogGroup:
    Value: !Ref Logs
  DispatchFunction:
    Value: !Ref DispatchFunction
