import './styles/index.css';
import { render } from 'preact';
import { App } from './app/app.js';
import { followLinks } from './app/location.js';
import { applyTheme } from './shell/theme.js';

applyTheme();
followLinks();
render(<App />, document.querySelector('#console') ?? document.body);
