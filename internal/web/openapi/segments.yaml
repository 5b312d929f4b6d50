paths:
  /segments/{table}:
    get:
      summary: List the segments that hold rows
      parameters: [&type {$ref: '#/components/parameters/type'}]
      responses:
        '200':
          description: For each half of the table, the names under its type
          content:
            application/json:
              schema: {type: array, items: {type: object, additionalProperties: {$ref: '#/components/schemas/Names'}}}
  /segments/{table}/reload:
    post:
      summary: Rerun the transforms on the stored rows, in the background
      description: The answer's status is a string that holds JSON, with a reloadJobId under each table's name.
      parameters: [*type]
      responses: {'200': {$ref: '#/components/responses/Done'}}
  /segments/segmentReloadStatus/{job}:
    get:
      summary: Get the progress of a reload
      responses:
        '200':
          description: The job
          content:
            application/json:
              schema:
                type: object
                properties:
                  status: {type: string, enum: [IN_PROGRESS, COMPLETED, FAILED]}
                  error: {type: string}
                  rowsRewritten: {type: integer, format: int64}
                  totalSegmentCount: {type: integer}
                  successCount: {type: integer}
                  timeElapsedInMinutes: {type: number}
  /tables/{table}/forceCommit:
    post:
      summary: Seal the consuming segment
      parameters: [*type]
      responses:
        '200':
          description: Its file is durable
          content:
            application/json:
              schema: {type: object, properties: {forceCommitStatus: {type: string}, forceCommitJobId: {type: string}}}
  /tables/forceCommitStatus/{job}:
    get:
      summary: Get a finished forceCommit
      responses:
        '200':
          description: The job
          content:
            application/json:
              schema:
                type: object
                properties:
                  jobId: {type: string}
                  tableName: {type: string}
                  segmentsForceCommitted: {$ref: '#/components/schemas/Names'}
                  numberOfSegmentsYetToBeCommitted: {type: integer}
  /tables/{table}/compact:
    post:
      summary: Merge out every dead row and dropped column
      description: Ingest and queries go on. It stops if the client leaves.
      parameters: [*type]
      responses:
        '200':
          description: The table's status, once the space is free
          content: {application/json: {schema: {$ref: '#/components/schemas/TableStatus'}}}
  /tables/{table}/indexes:
    get:
      summary: List a table's indexes, and how far each is built
      parameters: [*type]
      responses:
        '200':
          description: The indexes of the config
          content:
            application/json:
              schema:
                type: object
                properties:
                  indexes:
                    type: array
                    items:
                      type: object
                      properties:
                        column: {type: string}
                        type: {type: string}
                        bytes: {type: integer, format: int64}
                        blocksIndexed: {type: integer}
                        blocksScanned: {type: integer}
                        blocksPending: {type: integer}
