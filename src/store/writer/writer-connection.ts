export * from '../postgres/writer-connection.js';
