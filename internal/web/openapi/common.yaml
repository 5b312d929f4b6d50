# What the other fragments share. openapi.go merges them all, and says what it adds to each operation.
openapi: 3.0.3
info:
  title: Gamay
  description: >-
    Apache Pinot's controller and broker routes, and those that Gamay adds. Every route is on both of the server's
    addresses. A body may have any content type, be the only part of a form, and be compressed with gzip. The header
    `database` puts a database's name before every table's. An operation's `x-role` is the least role that may call it
    on a server that has credentials: none, read, write or admin.
components:
  securitySchemes:
    basic: {type: http, scheme: basic}
    bearer: {type: http, scheme: bearer}
  parameters:
    table:
      {name: table, in: path, required: true, schema: {type: string}, description: 'Such as orders, orders_REALTIME or orders_OFFLINE'}
    schema: {name: schema, in: path, required: true, schema: {type: string}, description: The schema's name}
    tenant: {name: tenant, in: path, required: true, schema: {type: string}, example: DefaultTenant}
    broker: {name: broker, in: path, required: true, schema: {type: string}, example: Broker_localhost_8099}
    job: {name: job, in: path, required: true, schema: {type: string}, description: The id given when the job was started}
    query: {name: query, in: path, required: true, schema: {type: string}, description: The query's id}
    type:
      name: type
      in: query
      schema: {type: string, enum: [realtime, offline]}
      description: Which half of a hybrid table, in any letter case
    reload:
      name: reload
      in: query
      schema: {type: boolean, default: false}
      description: Also rerun the transforms on the stored rows
  responses:
    Error:
      description: The request failed
      content: {application/json: {schema: {$ref: '#/components/schemas/Error'}}}
    Done:
      description: What was done
      content: {application/json: {schema: {$ref: '#/components/schemas/Done'}}}
    Stored:
      description: It is stored, and in effect
      content:
        application/json:
          schema: {allOf: [{$ref: '#/components/schemas/Done'}, {$ref: '#/components/schemas/Notes'}]}
    Names:
      description: The names, sorted
      content: {application/json: {schema: {$ref: '#/components/schemas/Names'}}}
  schemas:
    Error:
      type: object
      required: [code, error]
      properties:
        code:
          type: integer
          description: >-
            The HTTP status. 408 is for a body that came too slowly, 413 for one over its limit, and 503 for a request
            that may be sent again later.
        error: {type: string, description: 'The cause, and often what to try'}
    Done:
      type: object
      required: [status]
      properties: {status: {type: string}}
    Names: {type: array, items: {type: string}}
    Notes:
      type: object
      properties:
        unrecognizedProperties: {type: object, description: 'The values that were dropped, by JSON Pointer'}
        warnings: {type: array, items: {type: string}, description: What was accepted but may surprise}
