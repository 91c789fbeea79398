import './styles/index.css';
import { render } from 'preact';
import { App } from './app/app.js';
import { followLinks } from './app/location.js';
import { arrive } from './session/arrival.js';
import { applyTheme } from './shell/theme.js';

applyTheme();
followLinks();
arrive();
addEventListener('hashchange', arrive);
render(<App />, document.querySelector('#console') ?? document.body);
