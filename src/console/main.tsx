import './styles/index.css';
import { render } from 'preact';
import { App } from './app/app.js';
import { followLinks } from './app/location.js';
import { arrive } from './session/arrival.js';
import { followSignOuts } from './session/session.js';
import { applyTheme } from './shell/theme.js';

applyTheme();
followSignOuts();
followLinks();
arrive();
addEventListener('hashchange', arrive);
render(<App />, document.querySelector('#console') ?? document.body);
