import { Module } from '@nestjs/common';
import { DocumentsController } from './documents/documents.controller.js';
import { ScreenController } from './screen.controller.js';

@Module({ controllers: [ScreenController, DocumentsController] })
export class ScreeningModule {}
