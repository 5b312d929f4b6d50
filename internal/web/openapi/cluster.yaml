paths:
  /cluster:
    get:
      summary: The members, and where each table's replicas lie
      description: It asks every replica for its rows and lag, and leaves out those of one that does not answer in time.
      responses:
        '200':
          description: In a standalone server, clustered is false and the lists are empty
          content: {application/json: {schema: {$ref: '#/components/schemas/Cluster'}}}
  /cluster/members/{member}/drain:
    post:
      summary: Move a server's replicas to other servers, and place no more on it
      description: It answers at once. Each replica serves until its successor has caught up.
      responses: &changed
        '200':
          description: The change is stored
          content:
            application/json:
              schema: {type: object, properties: {status: {type: string}, member: {type: string, description: Its id}}}
    delete:
      summary: Let a server take replicas again
      responses: *changed
  /cluster/members/{member}:
    delete:
      summary: Forget a member that is not running, so that its replicas are replaced at once
      parameters:
        - name: force
          in: query
          schema: {type: boolean, default: false}
          description: Even if it holds the last copy of a shard
      responses: *changed
components:
  parameters:
    member: {name: member, in: path, required: true, schema: {type: string}, description: 'Its id, its name or its peer address'}
  schemas:
    Cluster:
      type: object
      properties:
        clustered: {type: boolean}
        clusterId: {type: string}
        self: {type: string, description: The id of the member that answers}
        controller: {type: string, description: 'The id of the elected controller, if there is one'}
        warnings: {type: array, items: {type: string}}
        members: {type: array, items: {$ref: '#/components/schemas/Member'}}
        tables:
          type: array
          items:
            type: object
            properties:
              tableName: {type: string}
              replication: {type: integer, description: How many replicas each shard should have}
              shards: {type: array, items: {$ref: '#/components/schemas/Shard'}}
              rebuild: {type: array, description: The shards that a running rebuild is filling, items: {$ref: '#/components/schemas/Shard'}}
    Member:
      type: object
      properties:
        id: {type: string}
        name: {type: string}
        roles: {type: array, items: {type: string, enum: [controller, broker, server]}}
        url: {type: string}
        brokerUrl: {type: string, description: Where clients send queries}
        peerAddress: {type: string, description: Where other members reach a server}
        version: {type: string}
        live: {type: boolean, description: It holds its lease in etcd}
        draining: {type: boolean}
        replicas: {type: integer, description: How many are placed on it}
    Shard:
      type: object
      properties:
        shard: {type: integer}
        replicas:
          type: array
          items:
            type: object
            properties:
              member: {type: string}
              state: {type: string, enum: [READY, CATCHING_UP, RESTORING, STARTING, FAILED, ABSENT]}
              error: {type: string}
              rows: {type: integer, format: int64}
              lag: {type: integer, format: int64}
        checkpoint:
          type: object
          properties:
            taken: {type: string, format: date-time}
            ageSeconds: {type: integer, format: int64}
            bytes: {type: integer, format: int64}
        checkpointError: {type: string, description: Why the latest attempt failed}
